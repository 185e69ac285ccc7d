import { Anthropic } from "@anthropic-ai/sdk";
import type { Usage } from "../../loop/usage.js";
import { within } from "../deadline.js";
import { LONGEST_CALL_MS, withoutKey } from "../http.js";
import { unusable, type Model, type ModelAnswer, type ModelRequest } from "../model.js";
import { answerTo } from "./errors.js";
import { notesIn } from "./notes.js";
import { requestFor } from "./request.js";

export interface AnthropicAccess {
  apiKey: string;
  baseUrl: string | undefined;
}

export function anthropicModel({ apiKey, baseUrl }: AnthropicAccess): Model {
  // Retries are steps of their own, so that they are recorded and hold no worker while they wait.
  const client = new Anthropic({ apiKey, baseURL: baseUrl ?? null, maxRetries: 0, logLevel: "off" });

  return async (modelRequest, outerSignal) => {
    const request = requestFor(modelRequest);
    let response: Anthropic.Message | undefined;

    const answer = await within(LONGEST_CALL_MS, outerSignal, async (signal) => {
      const stream = client.messages.stream(request, { signal });

      // A stream that breaks off has still been paid for.
      stream.on("streamEvent", (_event, snapshot) => (response = snapshot));

      response = await stream.finalMessage();
      return answerIn(response, modelRequest);
    }).catch(answerTo);

    return { answer: withoutKey(answer, apiKey), usage: usageOf(response), request, response: response ?? null };
  };
}

function answerIn(message: Anthropic.Message, { research, tools, turns }: ModelRequest): ModelAnswer {
  const { content } = message;

  switch (message.stop_reason) {
    case "end_turn":
    case "stop_sequence":
      return research
        ? { type: "notes", notes: notesIn([...turns.flatMap((turn) => turn.content), ...content]) }
        : { type: "text", text: finalText(content) };
    case "pause_turn":
      return { type: "paused", content };
    case "tool_use": {
      const calls = content
        .filter((block) => block.type === "tool_use")
        .map(({ id, name, input }) => ({ id, name, input }));

      return tools.length > 0 && calls.length > 0
        ? { type: "tool_use", content, calls }
        : unusable("the model stopped for a tool, but called none that it has");
    }
    case "max_tokens":
      return unusable("the reply was cut off at max_tokens", true);
    case "model_context_window_exceeded":
      return unusable("the reply was cut off by the model's context window");
    case "schema_enforcement_failed":
      return unusable("the reply did not follow the schema");
    case "refusal":
      return { type: "refused", message: message.stop_details?.explanation ?? "" };
    case null:
      return { type: "fault", message: "the provider's stream ended before the reply did" };
    default:
      return unusable(`the reply stopped for an unknown reason: ${JSON.stringify(message.stop_reason)}`);
  }
}

/** The text after the last thought or tool result. */
function finalText(content: Anthropic.ContentBlock[]): string {
  const lastText = content.findLastIndex((block) => block.type === "text");
  const start = content.findLastIndex((block, index) => index < lastText && block.type !== "text") + 1;

  return content
    .slice(start)
    .map((block) => (block.type === "text" ? block.text : ""))
    .join("");
}

function usageOf(message: Anthropic.Message | undefined): Usage {
  const usage = message?.usage;

  // The count comes with a stream's end, and the searches of one that broke off have still been made.
  const results = (message?.content ?? []).filter((block) => block.type === "web_search_tool_result");
  const searchesSeen = results.filter(({ content }) => Array.isArray(content)).length;

  return {
    input_tokens: usage?.input_tokens ?? 0,
    output_tokens: usage?.output_tokens ?? 0,
    cache_read_tokens: usage?.cache_read_input_tokens ?? 0,
    cache_write_tokens: usage?.cache_creation_input_tokens ?? 0,
    web_searches: message?.stop_reason ? (usage?.server_tool_use?.web_search_requests ?? 0) : searchesSeen,
    web_fetches: usage?.server_tool_use?.web_fetch_requests ?? 0,
  };
}
