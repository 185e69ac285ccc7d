import { stringifyJson } from "../../input/exact-json.js";
import { trustOf } from "../../check/suites.js";
import type { Draft } from "../../draft/draft.js";
import { attemptsOf, bestAttempt, standingOf } from "../../loop/attempts.js";
import { type Entry, NO_CONTAINER } from "../../loop/history.js";
import type { Call } from "../../record/events.js";
import type { RunReader } from "../../record/reader.js";
import type { Task } from "../../task/task.js";
import { asJson } from "../json.js";
import { verdictOn } from "../last-attempt.js";

export interface StoryStep {
  seq: number;
  /** Missing for a call that led to none. */
  entry?: Entry;
  seconds?: number;
  worker?: string;
  /** Its request and its response are JSON, in which every character survives. */
  call?: Call & { request: string; response: string };
}

export interface StoryAttempt {
  number: number;
  /** The draft, if no step wrote it: a ready-made sample, or the tree that `fix` began with. */
  given?: Draft;
  /** Missing until it has been checked or judged. */
  verdict?: string;
  isAccepted: boolean;
  /** It is the solution, or else the one that is kept as the best. */
  isBest: boolean;
  steps: StoryStep[];
}

/** All that happened to a sample. Of its task it has what a model may see, and nothing of the tests. */
export interface Story {
  index: number;
  task: Pick<Task, "prompt" | "language" | "prompt_is_code" | "rubric">;
  reason?: string;
  /** Why a pass of its tests has the trust that it has. */
  trustReason?: string;
  onHost: boolean;
  /** The other fields of a ready-made sample's row, each as JSON. */
  input: [name: string, value: string][];
  attempts: StoryAttempt[];
}

export function storyOf(reader: RunReader, index: number): Story | undefined {
  const soFar = reader.sampleAt(index);
  if (!soFar) return undefined;

  const { sample, task, history, ending } = soFar;
  const steps: StoryStep[][] = [[]];

  for (const event of reader.past.eventsOf(index)) {
    if (event.type !== "step" && event.type !== "spent") continue;

    const { seq, call } = event;
    const raw = call && { ...call, request: asJson(call.request ?? null), response: asJson(call.response ?? null) };
    const done = event.type === "step" ? event : undefined;
    while (steps.length < (done?.attempt ?? 0)) steps.push([]);
    steps.at(-1)?.push({ seq, entry: done?.entry, seconds: done?.seconds, worker: done?.worker, call: raw });
  }

  const attempts = attemptsOf(history);
  const best = bestAttempt(task, attempts);
  const decisive = best?.holdout?.trust === "shared" && best.tests?.trust !== "shared" ? task.holdout : task.tests;
  const { prompt, language, prompt_is_code, rubric } = task;

  return {
    index,
    task: { prompt, language, prompt_is_code, rubric },
    reason: ending?.reason,
    trustReason: decisive && trustOf(decisive).reason,
    onHost: history.some((entry) => entry.type === "check" && entry.image === NO_CONTAINER),
    input: Object.entries(sample.input ?? {}).map(([name, value]) => [name, stringifyJson(value)]),
    attempts: steps.map((some, at) => ({
      number: at + 1,
      given: at === 0 ? sample.draft : undefined,
      verdict: attempts[at] && (attempts[at].tests ?? attempts[at].judgement) && verdictOn(task, attempts[at]),
      isAccepted: attempts[at] !== undefined && standingOf(task, attempts[at]) === "accepted",
      isBest: best !== undefined && attempts[at] === best,
      steps: some,
    })),
  };
}
