import { z } from "zod";
import { mainCode, type Draft } from "../draft/draft.js";
import { messageOf } from "../errors.js";
import { fields, parseFields } from "../input/fields.js";
import type { Entry, ToolCall } from "../loop/history.js";
import { invalidInput, toolError, toolResult } from "../loop/tools.js";
import { WrittenJudgement, type Finding } from "../task/rubric.js";
import type { Task } from "../task/task.js";
import { within } from "./deadline.js";

interface CallContext {
  taskId: string;

  /** Aborted when the run stops, or after ten minutes. */
  signal: AbortSignal;
}

/** A tool for the generator, which runs in this process and outside any sandbox. After a crash a call may be made again. */
export interface Tool<Input = unknown> {
  name: string;
  description: string;
  schema: z.ZodType<Input>;

  /** What it returns goes to the model, as JSON unless it is text. So does the message of what it throws. */
  run(input: Input, context: CallContext): unknown;
}

export interface Scored {
  score: number;
  feedback?: string;

  /** The default is true, which leaves the decision to the score. */
  is_acceptable?: boolean;
  findings?: Finding[];
}

/** Takes the judge's place, and gives a whole number from 1 to 5. If it throws, that is a fault, and it is called again. */
export type Scorer = (
  draft: string,
  about: CallContext & { prompt: string; criteria: string[]; files: Record<string, string> },
) => number | Scored | Promise<number | Scored>;

/** What was passed to the library. None of it can travel to another process. */
export interface Functions {
  scorer?: Scorer;
  tools?: readonly Tool[];
}

const LONGEST_WAIT_MS = 10 * 60 * 1000;

const SCORER_ADVICE = "must be a whole number from 1 to 5, or { score, feedback, is_acceptable, findings }";

/** A misspelt `is_acceptable` must not pass for one that was left out. */
const Scored = fields(
  { ...WrittenJudgement.shape, is_acceptable: z.boolean().default(true), feedback: z.string().default("") },
  SCORER_ADVICE,
);

/** Returns the tool as it is. It is here so that TypeScript infers the input of `run` from the schema. */
export function tool<Input>(definition: Tool<Input>): Tool<Input> {
  return definition;
}

export async function callTool(called: Tool, call: ToolCall, taskId: string, stop: AbortSignal): Promise<Entry> {
  try {
    return await withDeadline(stop, async (signal) => {
      const input = await called.schema.safeParseAsync(call.input);
      if (!input.success) return invalidInput(call, input.error);

      const output: unknown = await called.run(input.data, { taskId, signal });
      return toolResult(call, typeof output === "string" ? output : (JSON.stringify(output, asPlainData) ?? ""));
    });
  } catch (error) {
    // If the run was stopped, the model must not be told that its tool failed.
    return stop.aborted ? { type: "fault", step: "tool", message: "stopped" } : toolError(call, messageOf(error));
  }
}

export async function score(scorer: Scorer, task: Task, draft: Draft, stop: AbortSignal): Promise<Entry> {
  const fault = (message: string): Entry => ({ type: "fault", step: "judge", message });

  const files = Object.fromEntries(draft.files.map(({ path, content }) => [path, content]));
  const about = { taskId: task.id, prompt: task.prompt, criteria: [...(task.rubric?.criteria ?? [])], files };

  try {
    const given = await withDeadline(stop, async (signal) => scorer(mainCode(draft), { ...about, signal }));
    const scored = typeof given === "number" ? { score: given } : (given ?? null);

    return { type: "judgement", judgement: parseFields(Scored, scored, (path) => ["its result", ...path].join(".")) };
  } catch (error) {
    return fault(`the scorer failed: ${messageOf(error)}`);
  }
}

/** A function that ignores its signal cannot be stopped, but must not keep a run from stopping. */
function withDeadline<Value>(stop: AbortSignal, call: (signal: AbortSignal) => Promise<Value>): Promise<Value> {
  return within(LONGEST_WAIT_MS, stop, (signal) => {
    signal.throwIfAborted();

    return new Promise<Value>((resolve, reject) => {
      signal.addEventListener("abort", () => reject(signal.reason));
      call(signal).then(resolve, reject);
    });
  });
}

/** JSON would show a Map or a Set as {}, and refuse a bigint. */
function asPlainData(_key: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  if (value instanceof Set) return [...value];

  return typeof value === "bigint" ? String(value) : value;
}
