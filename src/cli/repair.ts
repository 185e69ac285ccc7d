import { readFileSync } from "node:fs";
import { join } from "node:path";
import { listed } from "../check/repository/baseline.js";
import { applyCommand } from "../commands/fix/apply-command.js";
import { shellWord } from "../host/shell.js";
import type { Settings } from "../loop/settings.js";
import { readResults } from "../record/results.js";
import type { Repair, Summary } from "../record/summary.js";
import { counted, inline } from "../record/wording.js";
import { undoPatchOf } from "../commands/fix/protected-changes.js";
import { colour, say, showPath, writerTo } from "./terminal.js";

const MOST_SUGGESTED = 5;

const IF_ONLY_HERE =
  "If it passes outside the container, it may need a program (--apt), an ignored file, .git or the network.";

/** Says how a run of `fix` ended, and what became of the tree. A change that passed goes to stdout. */
export async function concludeRepair(
  { dir }: Summary,
  fix: Repair,
  settings: Settings,
  mayPrint: boolean,
): Promise<void> {
  const patch = fix.patch === null ? undefined : join(dir, fix.patch);
  const where = settings.fix ?? { root: "." };
  const isOutside = settings.models?.generate.provider === "agent";

  for await (const { outcome, attempts, reason = "" } of readResults(dir)) {
    const hasPassed = outcome === "solved";
    const reachedTheCap = outcome === "unsolved" && attempts >= settings.max_attempts;

    if (hasPassed && patch && mayPrint) {
      writerTo(process.stdout)(readFileSync(patch));
      say();
    }

    if (hasPassed) say(verdictLine(fix, attempts));
    else if (outcome !== "cancelled") say(`${colour.red(`${outcome}:`)} ${inline(reason)}`);

    if (hasPassed && fix.exit_status_only) say("The command reported no tests, so only its exit status was checked.");
    if (!hasPassed) say(isOutside ? "Any change that the agent made is still in the tree." : "The tree is untouched.");
    if (fix.flaky)
      say(`${colour.yellow("Flaky:")} ${inline(listed(fix.flaky))}. The same code both passed and failed there.`);

    if (fix.turned_green) say(adviceOn(fix.turned_green));
    else if (fix.refused && !isOutside)
      say(
        `Drafts changed protected files: ${inline(listed(fix.refused))}. If the fix belongs in one, name it with --allow.`,
      );
    else if (reachedTheCap && !fix.on_host && !fix.flaky && fix.protected_changed.length === 0) say(IF_ONLY_HERE);

    if (patch) say(`${hasPassed ? "Patch" : "Best attempt"}: ${showPath(patch)}`);
  }

  if (fix.protected_changed.length > 0) {
    say(`${colour.yellow("Protected files differ from the originals:")} ${inline(fix.protected_changed.join(", "))}`);
    say(`To restore them: ${applyCommand(where, undoPatchOf(where))}`);
  }

  if (patch && !fix.applied && !isOutside) say(`To apply it: ${applyCommand(where, showPath(patch))}`);
}

function adviceOn(turnedGreen: readonly string[]): string {
  const flags = turnedGreen.slice(0, MOST_SUGGESTED).map((name) => `--must-pass ${shellWord(inline(name))}`);

  return (
    `The best attempt turned ${counted(turnedGreen.length, "test")} green, and all that still fail did so from the start. ` +
    `If those are not this fix's to mend, add: ${flags.join(" ")}`
  );
}

function verdictLine({ applied, files, conflicts, on_host }: Repair, attempts: number): string {
  const trust = `The pass is shared${on_host ? ", and was on the host with no container" : ""}.`;

  if (attempts === 1) return `${colour.green("The command already passes")}, so nothing was changed. ${trust}`;

  if (conflicts.length > 0) {
    const changed = inline(conflicts.join(", "));
    return `Attempt ${attempts} passed, but ${colour.red("was not applied")}, since these changed meanwhile: ${changed}`;
  }

  const what = counted(files.length, "file");
  const fate =
    files.length === 0
      ? "It changed nothing, so the tests may be flaky."
      : applied
        ? `It changed ${what}.`
        : `It would change ${what}, but this was a dry run.`;

  return `${colour.green("Green")} on attempt ${attempts}. ${fate} ${trust}`;
}
