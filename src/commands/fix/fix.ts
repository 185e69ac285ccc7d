import { join } from "node:path";
import { listed } from "../../check/repository/baseline.js";
import { lackOfRoom } from "../../check/repository/in-container.js";
import { PATCH_FILE } from "../../draft/repository.js";
import { TillgreenError } from "../../errors.js";
import { lockFolder } from "../../host/lock.js";
import { showSize } from "../../input/quantity.js";
import { type FixSettings, type Settings, startOf } from "../../loop/settings.js";
import { chosenRedis } from "../../queue/redis/shared.js";
import { FILES, HOME, makeHome } from "../../record/folder.js";
import { assertUnused } from "../../record/inputs.js";
import type { Repair, Summary } from "../../record/summary.js";
import { counted, inline } from "../../record/wording.js";
import { storeTree } from "../../repository/tree/archive.js";
import { readTree } from "../../repository/tree/disk.js";
import { matcher } from "../../repository/tree/protection.js";
import { filesOf, sizeOf, type Tree } from "../../repository/tree/tree.js";
import { UNTOUCHED, type Workspace, workspaceOf } from "../../repository/workspace.js";
import { sharedCluster, withCluster } from "../../run/cluster.js";
import { localCluster } from "../../run/local.js";
import { submitRun } from "../../run/submit.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";
import type { Limits } from "../../sandbox/limits.js";
import type { Recording } from "../../task/recording.js";
import { TaskSet } from "../../task/task-set.js";
import type { Task } from "../../task/task.js";
import type { StepHandler } from "../../worker/step-handlers.js";
import { type FixOptions, readFixOptions } from "../options/fix.js";
import { loadRecordingsFrom } from "../recordings.js";
import { Warnings } from "../tasks.js";
import { agentWriter } from "./agent.js";
import { conclude } from "./conclude.js";
import { prepareRepair } from "./handlers.js";
import { assertNoProtectedChanges } from "./protected-changes.js";
import { splitForRecord } from "./recorded-tree.js";
import { commandOf, fixSettings, type ReadFixOptions } from "./settings.js";
import { Signals } from "./signals.js";
import { bareTask, rulesOf, withRepository } from "./task.js";

/** Makes the handler of a writer that is not the built-in one. */
type WriterFor = (workspace: Workspace) => StepHandler;

const USUAL_AGENT_SECONDS = 30 * 60;

export async function fix(
  given: string | readonly string[],
  options: FixOptions = {},
): Promise<Summary & { fix: Repair }> {
  const read = readFixOptions(options);
  const command = commandOf(given);
  const task = bareTask(command, read);
  const settings = fixSettings(task, command, read);
  const repair = (writerFor?: WriterFor, onEvent = read.onEvent): Promise<Summary & { fix: Repair }> =>
    runRepair({ task, command, settings }, { ...read, onEvent }, writerFor);

  if (read.out !== undefined) assertUnused(read.out);

  const { agent, agentTimeout: seconds = USUAL_AGENT_SECONDS, onOutput = () => {}, onEvent } = read;
  if (agent === undefined && !read.signals) return repair();

  // Two agents in one tree would be checked on each other's work.
  const { root } = settings.fix;
  makeHome(root);
  const lock = await lockFolder(join(root, HOME), root);
  const { env } = read;

  try {
    if (agent !== undefined) {
      return await repair((workspace) => agentWriter(workspace, { command: agent, env, seconds, onOutput }));
    }

    const signals = new Signals(startOf(settings.fix));
    const notify = (message: string): void => onEvent({ type: "notice", message });
    let [hasPassed, attempts] = [false, 0];

    const counting: typeof onEvent = (event) => {
      if (event.type === "step" && event.entry.type === "check") attempts = event.attempt;
      if (event.type === "ended") hasPassed = event.outcome === "solved";
      onEvent(event);
    };

    return await repair((workspace) => signals.writer(workspace, { env, seconds, notify }), counting).finally(() =>
      signals.end(hasPassed, attempts),
    );
  } finally {
    await lock.release();
  }
}

async function runRepair(
  { task: bare, command, settings }: { task: Task; command: string; settings: Settings & { fix: FixSettings } },
  options: ReadFixOptions,
  writerFor?: WriterFor,
): Promise<Summary & { fix: Repair }> {
  const { root } = settings.fix;
  const { env, redis = "none" } = options;
  const url = chosenRedis(redis, env);

  const recording = options.replay === undefined ? undefined : await loadFixRecording(options.replay);
  const base = await readTree(root, env);
  if (base.size === 0)
    throw new TillgreenError(`${root} has no file that is not ignored. Run this in the project's folder.`);

  const workspace = workspaceOf({ base }, command, rulesOf(settings.fix), { root, env });
  assertNoProtectedChanges(workspace);

  const warnings = announceProtection(workspace, settings.fix, options);
  const { stored, withheld } = splitForRecord(base);
  if (url !== undefined && withheld.length > 0)
    warnings.add(`These may hold secrets, so the workers check the tree without them: ${inline(listed(withheld))}.`);

  const set = new TaskSet();

  try {
    const task = withRepository(
      bare,
      workspace,
      settings.fix,
      await storeTree(stored, "tar", (content) => set.cases.keepWhole(content)),
      withheld,
    );
    if (!settings.fix.on_host) assertFits(workspace.base, task.limits);
    set.add(task);

    const submission = {
      settings,
      set,
      samples: [{ task_id: task.id, draft: UNTOUCHED, recording }],
      counts: new Map([[task.id, 1]]),
      sources: { command },
      warnings: warnings.all,
      files: {
        [FILES.withheld]: `${JSON.stringify(withheld)}\n`,
        [FILES.protected]: workspace.protection.names.map((name) => `${inline(name)}\n`).join(""),
      },
    };

    const opening =
      url === undefined
        ? localCluster(
            settings,
            await prepareRepair(workspace, { task, settings, writer: writerFor?.(workspace) }, options),
            options,
          )
        : sharedCluster(url);

    return await conclude(
      workspace,
      await withCluster(opening, (cluster) => submitRun(submission, cluster, options)),
      env,
    );
  } finally {
    set.close();
  }
}

function assertFits(tree: Tree, limits: Limits): void {
  const lack = lackOfRoom(roomFor(filesOf(tree)), limits);

  if (lack)
    throw new TillgreenError(`The tree ${lack.problem}. Give --memory ${lack.memory} or more, or add to .gitignore.`);
}

/** Says what is protected, and returns the warnings so far. */
function announceProtection(
  { root, base, protection }: Workspace,
  settings: FixSettings,
  options: ReadFixOptions,
): Warnings {
  const { folder, on_host } = settings;
  const { protect = [], allow = [] } = rulesOf(settings);
  const paths = [...base.keys()];
  const warnings = new Warnings(options);

  const size = `${counted(base.size, "file")} (${showSize(sizeOf(base))})`;
  const covered = paths.filter((path) => protection.covers(path)).length;
  const where = protection.summary.endsWith(" more") ? ` (all in the run folder's ${FILES.protected})` : "";
  if (folder !== undefined)
    options.onEvent({
      type: "notice",
      message: `${folder} is a member of a workspace, so the tree is all of ${root}.`,
    });

  options.onEvent({
    type: "notice",
    message: `The tree has ${size}, of which ${covered} protected: ${protection.summary}${where}`,
  });

  for (const pattern of [...protect, ...allow].filter((given) => !paths.some(matcher([given], root)))) {
    warnings.add(
      `--${protect.includes(pattern) ? "protect" : "allow"}: ${pattern} matches no file of the tree so far.`,
    );
  }

  if (covered === base.size) warnings.add("Every file is protected. Name the implementation with --allow.");
  if (on_host) warnings.add("--on-host: the command runs on this machine with no container, and so does every draft.");

  return warnings;
}

async function loadFixRecording(source: string): Promise<Recording> {
  const recordings = await loadRecordingsFrom(source);
  const [recording] = recordings.get("fix") ?? (recordings.size === 1 ? [...recordings.values()].flat() : []);

  if (
    !recording ||
    (!recording.changes && recording.drafts.some((draft) => typeof draft === "string" || PATCH_FILE in draft))
  ) {
    throw new TillgreenError(
      (name) =>
        `${name("replay")}: ${source} must be a run of fix, or have a row like {"task_id": "fix", "drafts": [{"files": {path: text}}]}.`,
    );
  }

  return recording;
}
