import { Anthropic } from "@anthropic-ai/sdk";
import type { Environment } from "../../../host/environment.js";
import type { Usage } from "../../../loop/usage.js";
import { LONGEST_CALL_MS, type Api, type Server } from "../../api.js";
import { STREAMING } from "../../extras.js";
import { unusable, type ModelAnswer, type ModelRequest } from "../../model.js";
import { fetchFor } from "../../transport.js";
import { notesIn } from "./notes.js";
import { requestFor } from "./request.js";

const OWN_SERVICE = "https://api.anthropic.com";

export function anthropicApi(apiKey: string, baseUrl = OWN_SERVICE, env: Environment): Api {
  // Retries are steps of their own, so that they are recorded and hold no worker while they wait.
  const client = new Anthropic({
    apiKey,
    baseURL: baseUrl,
    fetch: fetchFor(baseUrl, env),
    maxRetries: 0,
    timeout: LONGEST_CALL_MS,
    logLevel: "off",
  });

  const server: Server = {
    name: "Anthropic",
    key: apiKey,
    advice: {
      address: baseUrl === OWN_SERVICE ? "Check the network, and HTTPS_PROXY" : "Check ANTHROPIC_BASE_URL",
      access: "Check ANTHROPIC_API_KEY, and what it is allowed to use.",
      model: "Start a new run with another --model, or correct ANTHROPIC_BASE_URL.",
    },
  };

  return {
    server,

    prepare(request, extras) {
      const body = requestFor(request, extras);
      const isStreamed = extras.use(STREAMING);
      let response: Anthropic.Message | undefined;

      return {
        body,
        received: () => ({ usage: usageOf(response), response: response ?? null }),

        async send(signal, onProgress) {
          // A stream that breaks off has still been paid for.
          const keep = (_event: unknown, snapshot: Anthropic.Message): void => {
            response = snapshot;
            onProgress();
          };

          response = await (isStreamed
            ? client.messages.stream(body, { signal }).on("streamEvent", keep).finalMessage()
            : client.messages.create(body, { signal }));

          const answer = answerIn(response, request);
          const isLoose = request.schema !== undefined && !body.output_config?.format;

          return answer.type === "text" && isLoose ? { ...answer, isLoose } : answer;
        },
      };
    },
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
