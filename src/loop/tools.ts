import { z } from "zod";
import { RUN_CODE, runsScratchCode } from "../draft/assignment.js";
import type { Brief, Task } from "../task/task.js";
import type { Entry, ToolCall } from "./history.js";
import { environmentOf } from "./requirements.js";
import type { Settings, ToolDefinition } from "./settings.js";
import type { ToolStep } from "./step.js";

const MOST_CALLS_IN_A_REPLY = 10;

/** Every later request of the conversation pays for a result again. */
export const LONGEST_RESULT = 20_000;

/** For a writer that changes a repository. */
export const RUN_COMMAND = "run_command";

export const RunCodeInput = z.object({
  code: z.string().describe("A whole program"),
  stdin: z.string().nullish().describe("Its standard input"),
});

/** The generator's tools, which depend on nothing that changes while a run goes on. */
export function toolsFor(brief: Brief, { tools = [] }: Pick<Settings, "tools">): ToolDefinition[] {
  if (!runsScratchCode(brief)) return tools;

  const description =
    "Runs a scratch program in a new sandbox, and returns its exit status and what it printed. Use it to try out " +
    "an idea or your solution before you answer. The sandbox has no network and none of the task's tests, and keeps " +
    `nothing from one call to the next.\n${environmentOf(brief)}`;

  return [definitionOf(RUN_CODE, description, RunCodeInput), ...tools];
}

export function definitionOf(name: string, description: string, schema: z.ZodType): ToolDefinition {
  const { $schema: _dialect, ...input_schema } = z.toJSONSchema(schema, { io: "input" });

  return { name, description, input_schema };
}

/** Whether a call is made in a sandbox. All others are answered where the models are asked. */
export function isScratchRun(task: Pick<Task, "tools" | "repository">, { role, call, place }: ToolStep): boolean {
  const isOffered = task.repository ? call.name === RUN_COMMAND : call.name === RUN_CODE && runsScratchCode(task);

  return isOffered && role === "generate" && place < MOST_CALLS_IN_A_REPLY;
}

/** The error result for a call that will not be made, if it will not. */
export function refusalOf({ call, place }: ToolStep, offered: readonly ToolDefinition[]): Entry | undefined {
  const names = offered.map(({ name }) => name);

  if (!names.includes(call.name)) return toolError(call, `There is no such tool. The tools are ${names.join(", ")}.`);
  if (place >= MOST_CALLS_IN_A_REPLY)
    return toolError(call, `Only ${MOST_CALLS_IN_A_REPLY} calls of one reply are made.`);

  return undefined;
}

export function invalidInput(call: ToolCall, error: z.core.$ZodError): Entry {
  return toolError(call, `The input does not fit the tool's schema:\n${z.prettifyError(error)}`);
}

export function toolError(call: ToolCall, message: string): Entry {
  return toolResult(call, message, true);
}

export function toolResult({ id, name }: ToolCall, text: string, is_error = false): Entry {
  const cut = text.length > LONGEST_RESULT ? `${text.slice(0, LONGEST_RESULT)}\n[... cut ...]` : text;

  // A provider refuses an empty result, and half of a character.
  const output = cut.replace(/\p{Cs}/gu, "\ufffd") || "(no output)";

  return { type: "tool_result", step: "tool", result: { id, name, output, is_error } };
}
