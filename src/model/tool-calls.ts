// What the APIs that treat tools as functions have in common: both of OpenAI's, and Ollama's.

import { randomBytes } from "node:crypto";
import { z } from "zod";
import { jsonIn } from "../input/text.js";
import type { ToolResult } from "../loop/history.js";
import type { ToolDefinition } from "../loop/settings.js";
import { OPTIONAL_TOOLS, type Extras } from "./extras.js";
import { unusable, type ModelAnswer, type ModelRequest } from "./model.js";

/** A message of Chat Completions that calls tools, with only the fields that every server knows. */
export const PlainMessage = z.object({
  role: z.literal("assistant"),
  content: z.string(),
  tool_calls: z.array(
    z.object({
      id: z.string(),
      type: z.literal("function"),
      function: z.object({ name: z.string(), arguments: z.string() }),
    }),
  ),
});

/** For a server that gives its calls none. */
export function newCallId(): string {
  return `call_${randomBytes(6).toString("hex")}`;
}

export function offeredTools({ tools, areToolsOptional }: ModelRequest, extras: Extras): readonly ToolDefinition[] {
  return areToolsOptional && !extras.use(OPTIONAL_TOOLS) ? [] : tools;
}

export function asFunctions(tools: readonly ToolDefinition[]): { type: "function"; function: object }[] {
  return tools.map(({ input_schema, ...tool }) => ({
    type: "function",
    function: { ...tool, parameters: input_schema },
  }));
}

/** These APIs have no mark for an error but the text itself. */
export function outputOf({ output, is_error }: ToolResult): string {
  return is_error ? `Error: ${output}` : output;
}

/** `content` is the turn as it is to be sent back. Arguments that are text are read as JSON, if they are that. */
export function toolUse(
  { tools }: ModelRequest,
  content: unknown[],
  made: readonly { id: string; name: string; arguments: unknown }[],
): ModelAnswer {
  if (tools.length === 0) return unusable("the model called a tool, although it has none");

  const calls = made.map(({ id, name, arguments: given }) => ({
    id,
    name,
    input: typeof given === "string" ? (jsonIn(given || "{}") ?? given) : (given ?? {}),
  }));

  return { type: "tool_use", content, calls };
}
