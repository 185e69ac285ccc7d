import { checkSettings } from "../../commands/settings.js";
import type { Draft } from "../../draft/draft.js";
import { TillgreenError } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import type { Entry } from "../../loop/history.js";
import { next } from "../../loop/loop.js";
import { historyOf } from "../../record/samples.js";
import { metadataOf } from "../../task/metadata.js";
import type { Task } from "../../task/task.js";
import { Refusal } from "../refusal.js";
import type { CheckReply } from "../schemas.js";
import type { RequestQueue } from "./queue.js";

const SETTINGS = checkSettings({ env: {} });

export interface SampleCheck {
  task: Task;
  source: BlobSource;
  draft: Draft;
  reuses: boolean;
  stopsAtFailure: boolean | undefined;
}

/** Takes one sample through the loop, with its history in memory. It throws where there is no verdict. */
export async function checkSample(
  queue: RequestQueue,
  { task, source, draft: given, ...rules }: SampleCheck,
  signal: AbortSignal,
): Promise<CheckReply> {
  const history: Entry[] = [...historyOf({ draft: given }, [])];
  let step = next(task, SETTINGS, history);

  for (; step.type === "check"; step = next(task, SETTINGS, history)) {
    const { suite, draft, vanishedBefore, delay } = step;
    const request = { type: "check", task, suite, draft, vanishedBefore, ...rules } as const;
    const { entry } = await queue.ask(request, { delay, signal, source });
    if (!entry) throw new TypeError("a worker answered a check with something else");

    history.push(entry);
  }

  const [tests, holdout] = history.filter((entry) => entry.type === "check");
  if (step.type !== "end") throw new TypeError("a check asked for a model");
  if (history.some((entry) => entry.type === "fault" && entry.is_final))
    throw new TillgreenError(`task: ${step.reason}`);
  if (step.outcome === "errored" || !tests) throw new Refusal("fault", `The sandbox failed: ${step.reason}.`);

  return {
    passed: step.outcome === "solved",
    ...tests.result,
    trust: holdout?.result.trust === "shared" ? "shared" : tests.result.trust,
    holdout_verdict: holdout?.result.verdict ?? null,
    image: tests.image,
    metadata: metadataOf(task),
  };
}
