import { join } from "node:path";
import { TillgreenError } from "../../errors.js";
import { isFolder } from "../../input/files.js";
import { type FixSettings, startOf } from "../../loop/settings.js";
import { chosenRedis } from "../../queue/redis/shared.js";
import { isCollected, RUNS } from "../../record/folder.js";
import { readTasks, type RunFolder } from "../../record/inputs.js";
import type { Summary } from "../../record/summary.js";
import { topOf } from "../../repository/project/top.js";
import { workspaceOf } from "../../repository/workspace.js";
import { sharedCluster, withCluster } from "../../run/cluster.js";
import { elsewhere, resumeHere, resumeShared, type Resumption } from "../../run/resume.js";
import type { readResumeOptions } from "../options/resume.js";
import { conclude } from "./conclude.js";
import { prepareRepair } from "./handlers.js";
import { loadRecordedTree, storedTreeIn } from "./recorded-tree.js";
import { rootOf } from "./settings.js";
import { bareTask, rulesOf, withRepository } from "./task.js";

/** Continues a run of `fix` with the tree that it began with. */
export async function resumeRepair(
  { dir, manifest }: Pick<RunFolder, "dir" | "manifest">,
  fix: FixSettings,
  read: ReturnType<typeof readResumeOptions> & Resumption,
): Promise<Summary> {
  const [stored] = await readTasks(dir);
  const { command } = manifest.sources;
  if (!stored || command === undefined) throw new TillgreenError(`${dir} has lost its task. Start a new run.`);

  if (read.detach)
    throw new TillgreenError((name) => `${name("detach")}: a run of fix stays to apply its change. Leave it out.`);

  const url = chosenRedis(read.redis ?? (manifest.redis === undefined ? "none" : undefined), read.env);
  if (url === undefined && read.redis === undefined && manifest.redis !== undefined && !isCollected(dir))
    throw elsewhere(dir, manifest.redis);
  if (url !== undefined && (fix.on_host || !stored.repository))
    throw new TillgreenError((name) => `This run of fix cannot travel to a worker. Leave ${name("redis")} out.`);

  if (manifest.settings.models?.generate.provider === "agent") {
    throw new TillgreenError(
      "An agent's work is already in the tree, so run `tillgreen fix` again to go on from there.",
    );
  }

  // A run folder is not trusted: on its own it must not make us write to another tree, or run a command on the host.
  if (fix.folder !== undefined && (!isFolder(startOf(fix)) || topOf(rootOf(startOf(fix))) !== fix.root))
    throw new TillgreenError(
      `This run repairs the workspace ${fix.root}, of which ${fix.folder} is no member now. Start a new run.`,
    );

  if (startOf(fix) !== rootOf(read.cwd) && dir !== join(startOf(fix), RUNS, manifest.id)) {
    throw new TillgreenError(`This run repairs ${startOf(fix)}. Resume it from that folder.`);
  }

  if (fix.on_host && !read.onHost) {
    throw new TillgreenError(
      (name) => `This run's command runs with no container. To go on, give ${name("onHost")} again: ${command}`,
    );
  }

  if (read.save !== undefined)
    throw new TillgreenError((name) => `${name("save")}: a run of fix changes its tree instead. Leave it out.`);

  const { root } = fix;
  const base = await loadRecordedTree(dir, root);
  const workspace = workspaceOf({ base }, command, rulesOf(fix), { root, env: read.env });

  // The task of format 1 has no repository, and its archive lies beside it.
  const task = stored.repository
    ? stored
    : withRepository(
        bareTask(command, { ...stored.limits, image: stored.image }),
        workspace,
        fix,
        storedTreeIn(dir, base),
      );

  const summary = await (url === undefined
    ? resumeHere(dir, read, ({ manifest: { settings }, tasks }) => {
        tasks.set(task.id, () => task);

        return prepareRepair(workspace, { task, settings }, read);
      })
    : withCluster(sharedCluster(url), (cluster) => resumeShared(dir, cluster, read)));

  return conclude(workspace, summary, read.env);
}
