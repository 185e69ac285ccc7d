import type { OpenAI } from "openai";
import { z } from "zod";
import type { Turn } from "../../loop/conversation.js";
import type { ModelRequest } from "../model.js";
import type { Dialect } from "./dialect.js";

type Schema = z.core.JSONSchema.JSONSchema;

export function requestFor(request: ModelRequest, dialect: Dialect): OpenAI.ChatCompletionCreateParamsStreaming {
  const { model, mustAnswer } = request;
  const tools = request.areToolsOptional && !dialect.takesTools ? [] : request.tools;
  const { $schema: _dialect, ...schema } = z.toJSONSchema(request.schema ?? z.object({}));

  const mayCallTools = tools.length > 0 && !mustAnswer;
  const format = !request.schema || (mayCallTools && !dialect.formatsBesideTools) ? "none" : dialect.format;

  // Most servers only enforce a schema, and never show it to the model.
  const shape = `${tools.length > 0 ? "When you have finished with the tools, reply" : "Reply"} with one JSON object:`;

  return {
    model: model.name,
    [dialect.room]: request.maxTokens,
    messages: [
      { role: "system", content: request.system },
      { role: "user", content: request.schema ? `${request.prompt}\n\n${shape}\n${sketchOf(schema)}` : request.prompt },
      ...request.turns.flatMap(messagesFor),
      ...(request.postscript ? [{ role: "user" as const, content: request.postscript }] : []),
    ],

    ...(format === "json_schema" && {
      response_format: { type: format, json_schema: { name: "reply", strict: true, schema } },
    }),
    ...(format === "json_object" && { response_format: { type: format } }),

    ...(tools.length > 0 && {
      tools: tools.map(({ input_schema, ...tool }) => ({
        type: "function",
        function: { ...tool, parameters: input_schema },
      })),
      ...(mustAnswer && { tool_choice: "none" }),
    }),

    ...(model.temperature !== undefined && { temperature: model.temperature }),
    ...(model.effort && { reasoning_effort: model.effort }),

    stream: true,
    ...(dialect.reportsUsage && { stream_options: { include_usage: true } }),
  };
}

function messagesFor({ content, results }: Turn): OpenAI.ChatCompletionMessageParam[] {
  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- this message came from the server, and goes back as is
  const said = content as OpenAI.ChatCompletionAssistantMessageParam[];

  // This API has no mark for an error but the text itself.
  const answers = results.map(({ id, output, is_error }): OpenAI.ChatCompletionToolMessageParam => ({
    role: "tool",
    tool_call_id: id,
    content: is_error ? `Error: ${output}` : output,
  }));

  return [...said, ...answers];
}

/** A schema as the outline of a reply. Shown the schema itself, a small model tends to reply with a schema. */
function sketchOf(schema: Schema["items"]): string {
  if (typeof schema !== "object" || Array.isArray(schema)) return "";

  const { type, description, properties, items } = schema;

  if (properties) {
    return `{${Object.entries(properties)
      .map(([name, field]) => `"${name}": ${sketchOf(field)}`)
      .join(", ")}}`;
  }

  // Shown a string without its quotation marks, a small model starts one without them.
  if (type === "string") return `"<${description ?? "text"}>"`;

  const sketch = items ? `[${sketchOf(items)}, ...]` : `<${String(type)}>`;
  return description ? `${sketch} (${description})` : sketch;
}
