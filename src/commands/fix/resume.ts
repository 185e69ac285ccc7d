import { join } from "node:path";
import { TillgreenError } from "../../errors.js";
import type { FixSettings } from "../../loop/settings.js";
import { RUNS, type RunFolder } from "../../record/folder.js";
import type { Summary } from "../../record/summary.js";
import { recordedTree } from "../../repository/tree/recorded.js";
import { workspaceOf } from "../../repository/workspace.js";
import { modelWriter } from "../../repository/writers/model.js";
import { resumeFolder } from "../../run/resume.js";
import type { Task } from "../../task/task.js";
import type { readResumeOptions } from "../read-options.js";
import { conclude } from "./conclude.js";
import { prepareRepair } from "./handlers.js";
import { rootOf } from "./settings.js";

/** Continues a run of `fix` with the tree that it began with. */
export async function resumeRepair(
  { dir, manifest }: RunFolder,
  fix: FixSettings,
  task: Task,
  read: ReturnType<typeof readResumeOptions>,
): Promise<Summary> {
  if (read.detach || (read.redis ?? "none") !== "none") {
    throw new TillgreenError("A run of fix cannot travel to a worker. Leave --redis and --detach out.");
  }

  if (manifest.settings.models?.generate.provider === "agent") {
    throw new TillgreenError(
      "An agent's work is already in the tree, so run `tillgreen fix` again to go on from there.",
    );
  }

  // What a folder says is not enough to have us write somewhere else, or run a command on the host.
  if (fix.root !== rootOf(read.cwd) && dir !== join(fix.root, RUNS, manifest.id)) {
    throw new TillgreenError(`This run repairs ${fix.root}. Resume it from that folder.`);
  }

  if (fix.on_host && !read.onHost) {
    throw new TillgreenError(
      `This run's command runs with no container. To go on, give --on-host again: ${task.prompt}`,
    );
  }

  if (read.save !== undefined) throw new TillgreenError("--save: a run of fix changes its tree instead. Leave it out.");

  const workspace = workspaceOf(await recordedTree(dir, fix.root), task.prompt, fix, read.env);

  const summary = await resumeFolder(dir, read, ({ manifest: { settings } }) =>
    prepareRepair(workspace, { task, settings, writer: modelWriter(workspace, settings, read) }, read),
  );

  return conclude(workspace, summary);
}
