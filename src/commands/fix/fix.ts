import { join } from "node:path";
import { TillgreenError } from "../../errors.js";
import { lockFolder } from "../../host/lock.js";
import { showSize } from "../../input/quantity.js";
import type { FixSettings, Settings } from "../../loop/settings.js";
import { FILES, HOME, makeHome } from "../../record/folder.js";
import { assertUnused } from "../../record/inputs.js";
import type { Repair, Summary } from "../../record/summary.js";
import { counted, inline } from "../../record/wording.js";
import { assertNoProtectedChanges } from "../../repository/protected-changes.js";
import { readTree } from "../../repository/tree/disk.js";
import { matcher } from "../../repository/tree/protection.js";
import { treeFilesOf } from "../../repository/tree/recorded.js";
import { sizeOf } from "../../repository/tree/tree.js";
import { UNTOUCHED, type Workspace, workspaceOf } from "../../repository/workspace.js";
import { agentWriter } from "../../repository/writers/agent.js";
import { modelWriter } from "../../repository/writers/model.js";
import { Signals } from "../../repository/writers/signals.js";
import { withCluster } from "../../run/cluster.js";
import { localCluster } from "../../run/local.js";
import { beginRun } from "../../run/submit.js";
import type { Recording } from "../../task/recording.js";
import { TaskSet } from "../../task/task-set.js";
import type { Task } from "../../task/task.js";
import type { StepHandler } from "../../worker/step-handlers.js";
import { type FixOptions, readFixOptions } from "../options.js";
import { loadRecordingsFrom } from "../recordings.js";
import { Warnings } from "../tasks.js";
import { conclude } from "./conclude.js";
import { prepareRepair } from "./handlers.js";
import { commandOf, fixSettings, fixTask, type ReadFixOptions } from "./settings.js";

const USUAL_AGENT_SECONDS = 30 * 60;

export async function fix(
  command: string | readonly string[],
  options: FixOptions = {},
): Promise<Summary & { fix: Repair }> {
  const read = readFixOptions(options);
  const task = fixTask(commandOf(command), read);
  const settings = fixSettings(task, read);
  if (read.out !== undefined) assertUnused(read.out);

  const { agent, agentTimeout: seconds = USUAL_AGENT_SECONDS, onOutput = () => {}, onEvent } = read;
  if (agent === undefined && !read.signals)
    return repair(task, settings, read, (workspace) => modelWriter(workspace, settings, read));

  // Two agents in one tree would be checked on each other's work.
  const { root } = settings.fix;
  makeHome(root);
  const lock = await lockFolder(join(root, HOME), root);

  try {
    if (agent !== undefined) {
      return await repair(task, settings, read, (workspace) =>
        agentWriter(workspace, { command: agent, seconds, onOutput }),
      );
    }

    const signals = new Signals(root);
    const notify = (message: string): void => onEvent({ type: "notice", message });
    let [hasPassed, attempts] = [false, 0];

    const counting: typeof onEvent = (event) => {
      if (event.type === "step" && event.entry.type === "check") attempts = event.attempt;
      if (event.type === "ended") hasPassed = event.outcome === "solved";
      onEvent(event);
    };

    return await repair(task, settings, { ...read, onEvent: counting }, (workspace) =>
      signals.writer(workspace, seconds, notify),
    ).finally(() => signals.end(hasPassed, attempts));
  } finally {
    await lock.release();
  }
}

async function repair(
  task: Task,
  settings: Settings & { fix: FixSettings },
  options: ReadFixOptions,
  writerFor: (workspace: Workspace) => StepHandler,
): Promise<Summary & { fix: Repair }> {
  const recording = options.replay === undefined ? undefined : await recordingIn(options.replay);
  const base = await readTree(settings.fix.root, options.env);

  if (base.size === 0) {
    throw new TillgreenError(`${settings.fix.root} has no file that is not ignored. Run this in the project's folder.`);
  }

  const workspace = workspaceOf(base, task.prompt, settings.fix, options.env);
  assertNoProtectedChanges(workspace);

  const warnings = introduce(workspace, options);
  const prepared = await prepareRepair(workspace, { task, settings, writer: writerFor(workspace) }, options);

  const samples = [{ task_id: task.id, draft: UNTOUCHED, recording }];
  const submission = {
    settings,
    set: TaskSet.of([task]),
    samples,
    counts: new Map([[task.id, 1]]),
    sources: { command: task.prompt },
    warnings,
  };

  const listing = workspace.protection.names.map((name) => `${inline(name)}\n`).join("");
  const files = { ...(await treeFilesOf(base)), [FILES.protected]: listing };

  const summary = await withCluster(localCluster(settings, prepared, options), (cluster) =>
    beginRun({ ...submission, files }, cluster, options),
  );

  return conclude(workspace, summary);
}

/** Says what is protected, and returns the warnings. */
function introduce({ root, base, protection, protect, allow, on_host }: Workspace, options: ReadFixOptions): string[] {
  const paths = [...base.keys()];
  const warnings = new Warnings(options);

  const size = `${counted(base.size, "file")} (${showSize(sizeOf(base))})`;
  const covered = paths.filter((path) => protection.covers(path)).length;
  const where = protection.summary.endsWith(" more") ? ` (all in the run folder's ${FILES.protected})` : "";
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

  return warnings.all;
}

async function recordingIn(source: string): Promise<Recording> {
  const recordings = await loadRecordingsFrom(source);
  const [recording] = recordings.get("fix") ?? (recordings.size === 1 ? [...recordings.values()].flat() : []);

  if (!recording || (!recording.changes && recording.drafts.some((draft) => typeof draft === "string"))) {
    throw new TillgreenError(
      (name) =>
        `${name("replay")}: ${source} must be a run of fix, or have a row like {"task_id": "fix", "drafts": [{"files": {path: text}}]}.`,
    );
  }

  return recording;
}
