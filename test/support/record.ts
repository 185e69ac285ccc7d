import type { CheckResult, Verdict } from "../../src/check/verdict.js";
import { runSettings } from "../../src/commands/settings.js";
import type { Entry } from "../../src/loop/history.js";
import { next, noOutcomes } from "../../src/loop/loop.js";
import type { Step } from "../../src/loop/step.js";
import { NO_USAGE } from "../../src/loop/usage.js";
import type { Happening } from "../../src/record/events.js";
import { FORMAT, newRunId } from "../../src/record/folder.js";
import { createFolder } from "../../src/record/inputs.js";
import { readPast, type SampleSoFar } from "../../src/record/past.js";
import { RunWriter } from "../../src/record/writer.js";
import { TaskTable } from "../../src/task/task-table.js";
import { draftOf } from "../../src/task/task.js";
import { folderWith } from "./files.js";
import { addTask, F, loadTasks } from "./tasks.js";

/** A sample's task, and what each of its checks comes to. "fault" makes every further step fail. */
export interface Scripted {
  id: string;
  checks: (Verdict | "fault")[];
  text?: string;
  /** By attempt: the draft's files, what its check gives besides its verdict, and the judge's score. */
  drafts?: Record<string, string>[];
  results?: Partial<CheckResult>[];
  scores?: number[];
  /** Of each call. */
  price?: number;
  metadata?: object;
}

const time = "2026-01-01T00:00:00.000Z";
const settings = runSettings({ maxAttempts: 2 }, TaskTable.of(await loadTasks([addTask()])));

export async function newFolder(script: Scripted[], fields = {}) {
  const ids = [...new Set(script.map(({ id }) => id))];
  const metadata = new Map(script.map((sample) => [sample.id, sample.metadata]));
  const tests = { code: "add  # canary-hidden" };
  const tasks = await loadTasks(ids.map((id) => addTask({ id, tests, metadata: metadata.get(id), ...fields })));
  const counts = new Map(ids.map((id) => [id, 0]));
  const samples = script.map(({ id }, index) => {
    const sample = counts.get(id)!;
    counts.set(id, sample + 1);
    return { index, task_id: id, sample };
  });

  const manifest = {
    format: FORMAT,
    id: newRunId(),
    created: new Date().toISOString(),
    settings,
    samples: script.length,
  } as const;
  const extras = { sources: { tasks: "mine.yaml" }, tasks_without_samples: [], warnings: [], versions: {}, images: {} };
  const { folder, lock } = await createFolder(folderWith(), { ...manifest, ...extras }, { tasks, samples });
  await lock.release();

  return folder;
}

function entryFor(step: Step, history: Entry[], { checks, text = "", drafts, results, scores }: Scripted): Entry {
  const verdict = checks[history.filter(({ type }) => type === "check").length] ?? "failed";

  if (verdict === "fault") return { type: "fault", step: step.type, message: `down ${text}` };

  const drafted = history.filter(({ type }) => type === "draft").length;
  if (step.type === "judge") {
    const score = scores![history.filter(({ type }) => type === "judgement").length]!;
    return {
      type: "judgement",
      judgement: { score, is_acceptable: score > 3, findings: [], feedback: `It is worth ${score}.` },
    };
  }

  if (step.type !== "check") {
    return step.type === "generate"
      ? { type: "draft", draft: draftOf(F, drafts?.[drafted] ?? text), notes: "" }
      : { type: "critique", critique: { root_cause: text, fix_plan: [] } };
  }

  const feedback = verdict === "passed" ? "" : text;
  return {
    type: "check",
    suite: step.suite,
    image: "",
    result: { verdict, trust: "sealed", feedback, tests_passed: 0, seconds: 0, memory: 0, ...results?.[drafted - 1] },
  };
}

/** Plays the workers' part with the real loop and the real writer. `pick` chooses which live sample moves next. */
export async function play(folder: Awaited<ReturnType<typeof newFolder>>, script: Scripted[], pick = () => 0) {
  const past = await readPast(folder.dir);
  const writer = await RunWriter.open(folder, past, () => {});

  try {
    const { id: run, samples } = folder.manifest;
    await writer.note([
      { type: "started", time, run, epoch: past.epoch + 1, settings, samples, outcomes: noOutcomes() },
    ]);

    const live: SampleSoFar[] = [];

    for (;;) {
      for (let taken; live.length < 3 && (taken = writer.take());) live.push(taken);
      if (live.length === 0) break;

      const at = pick() % live.length;
      const { sample: name, task } = live[at]!;
      const { entries } = past.sampleAt(name.index);
      const step = next(task, settings, entries);

      const call = {
        role: "generate" as const,
        model: "m",
        usage: { ...NO_USAGE, output_tokens: 10 },
        cost_usd: script[name.index]!.price ?? 0.25,
        request: {},
        response: {},
      };
      const happening: Happening =
        step.type === "end"
          ? { ...step, type: "ended", time, ...name }
          : {
              type: "step",
              time,
              ...name,
              attempt: entries.filter(({ type }) => type === "draft").length + Number(step.type === "generate"),
              seconds: 0,
              entry: entryFor(step, entries, script[name.index]!),
              ...(step.type !== "check" && { call }),
            };

      // Redis may deliver an event twice.
      const event = { seq: writer.seq + 1, ...happening };
      await writer.append([event]);
      await writer.append([event]);

      if (step.type === "end") live.splice(at, 1);
    }

    return await writer.finish(null);
  } finally {
    await writer.close();
  }
}

export async function recordedRun(script: Scripted[], fields = {}): Promise<string> {
  return (await play(await newFolder(script, fields), script)).dir;
}
