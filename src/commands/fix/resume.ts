import { join } from "node:path";
import { TillgreenError } from "../../errors.js";
import type { FixSettings } from "../../loop/settings.js";
import { RUNS } from "../../record/folder.js";
import { readTasks, type RunFolder } from "../../record/inputs.js";
import type { Summary } from "../../record/summary.js";
import { recordedTree } from "../../repository/tree/recorded.js";
import { workspaceOf } from "../../repository/workspace.js";
import { modelWriter } from "../../repository/writers/model.js";
import { resumeHere, type Resumption } from "../../run/resume.js";
import type { readResumeOptions } from "../options.js";
import { conclude } from "./conclude.js";
import { prepareRepair } from "./handlers.js";
import { rootOf } from "./settings.js";

/** Continues a run of `fix` with the tree that it began with. */
export async function resumeRepair(
  { dir, manifest }: Pick<RunFolder, "dir" | "manifest">,
  fix: FixSettings,
  read: ReturnType<typeof readResumeOptions> & Resumption,
): Promise<Summary> {
  const [task] = await readTasks(dir);
  if (!task) throw new TillgreenError(`${dir} has lost its task. Start a new run.`);

  if (read.detach || (read.redis ?? "none") !== "none") {
    throw new TillgreenError(
      (name) => `A run of fix cannot travel to a worker. Leave ${name("redis")} and ${name("detach")} out.`,
    );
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
      (name) => `This run's command runs with no container. To go on, give ${name("onHost")} again: ${task.prompt}`,
    );
  }

  if (read.save !== undefined)
    throw new TillgreenError((name) => `${name("save")}: a run of fix changes its tree instead. Leave it out.`);

  const workspace = workspaceOf(await recordedTree(dir, fix.root), task.prompt, fix, read.env);

  const summary = await resumeHere(dir, read, ({ manifest: { settings } }) =>
    prepareRepair(workspace, { task, settings, writer: modelWriter(workspace, settings, read) }, read),
  );

  return conclude(workspace, summary);
}
