import { showSize } from "../input/quantity.js";
import { counted, inline } from "../record/wording.js";
import { findEngine } from "../sandbox/docker/engine/search.js";
import type { OurImage } from "../sandbox/docker/images/prune.js";
import { prune } from "../setup/prune.js";
import type { Flags } from "./flags.js";
import { say, sayMessage } from "./terminal.js";

export async function pruneCommand(flags: Flags): Promise<void> {
  const [all, dryRun] = [flags.all === true, flags.dryRun === true];
  const { removed, bytes, refused, kept } = await prune(await findEngine(process.env), { all, dryRun });

  for (const image of removed) process.stdout.write(`${nameOf(image)}\n`);
  for (const { image, reason } of refused)
    sayMessage({ type: "warning", message: `${nameOf(image)} stays: ${inline(reason)}` });

  const size = `${counted(removed.length, "image")}, which ${dryRun ? "would free" : "freed"} ${showSize(bytes)}`;
  say(removed.length === 0 ? "There is nothing to remove." : `${dryRun ? "Would remove" : "Removed"} ${size}.`);

  if (kept.length === 0) return;

  const why = all
    ? "which containers use."
    : "which this version, a container or a run needs. To remove more, give --all.";
  say(`Kept ${counted(kept.length, "image")}, ${why}`);
}

function nameOf({ id, tags }: OurImage): string {
  return tags.join(" ") || `${id.replace("sha256:", "").slice(0, 12)} (left by a build)`;
}
