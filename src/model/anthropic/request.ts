import type { Anthropic } from "@anthropic-ai/sdk";
import { zodOutputFormat } from "@anthropic-ai/sdk/helpers/zod";
import type { Turn } from "../../loop/conversation.js";
import type { Research } from "../../task/research.js";
import type { ModelRequest } from "../model.js";

const MOST_TOKENS_OF_A_PAGE = 20_000;

export function requestFor(request: ModelRequest): Anthropic.MessageStreamParams {
  const { model, schema, research, tools } = request;

  const outputConfig: Anthropic.OutputConfig = {
    // Only the schema: given the helper itself, the SDK would parse a cut-off reply, throw, and lose its usage.
    ...(schema && { format: { type: "json_schema", schema: zodOutputFormat(schema).schema } }),
    ...(model.effort && { effort: model.effort }),
  };

  return {
    model: model.name,
    max_tokens: request.maxTokens,
    system: [{ type: "text", text: request.system, cache_control: { type: "ephemeral" } }],
    messages: [
      { role: "user", content: request.prompt },
      ...messagesFor(request.turns),
      ...(request.postscript ? [{ role: "user" as const, content: request.postscript }] : []),
    ],
    ...(Object.keys(outputConfig).length > 0 && { output_config: outputConfig }),
    ...(research && { tools: serverTools(research) }),

    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ ...tool, input_schema: { ...tool.input_schema, type: "object" } })),
      ...(request.mustAnswer && { tool_choice: { type: "none" } }),
    }),

    // Each turn sends all the earlier ones again.
    ...((research || tools.length > 0) && { cache_control: { type: "ephemeral" } }),
  };
}

/** Called directly and not from the provider's own code execution, whose results could not be cited. */
function serverTools({ allowed_domains, max_uses }: Research): Anthropic.ToolUnion[] {
  const bounds = { allowed_domains, max_uses, allowed_callers: ["direct" as const] };

  return [
    { type: "web_search_20260318", name: "web_search", ...bounds },
    {
      type: "web_fetch_20260318",
      name: "web_fetch",
      ...bounds,
      citations: { enabled: true },
      max_content_tokens: MOST_TOKENS_OF_A_PAGE,
    },
  ];
}

/** A paused reply and the one that continues it are one message, with no user's turn between. */
function messagesFor(turns: readonly Turn[]): Anthropic.MessageParam[] {
  const messages: Anthropic.MessageParam[] = [];
  let said: Anthropic.ContentBlockParam[] = [];

  for (const { content, results } of turns) {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- these blocks came from the API, and go back as is
    said.push(...(content as Anthropic.ContentBlockParam[]));
    if (results.length === 0) continue;

    const answers = results.map(({ id, output, is_error }): Anthropic.ToolResultBlockParam => ({
      type: "tool_result",
      tool_use_id: id,
      content: output,
      is_error,
    }));

    messages.push({ role: "assistant", content: said }, { role: "user", content: answers });
    said = [];
  }

  return said.length > 0 ? [...messages, { role: "assistant", content: said }] : messages;
}
