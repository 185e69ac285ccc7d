import { OpenAI } from "openai";
import { Agent, fetch } from "undici";
import { NO_USAGE, type Usage } from "../../loop/usage.js";
import { jsonIn } from "../../task/text.js";
import { within } from "../deadline.js";
import { LONGEST_CALL_MS, withoutKey } from "../http.js";
import { unusable, type Model, type ModelAnswer, type ModelRequest } from "../model.js";
import { Completion } from "./completion.js";
import { Dialects } from "./dialect.js";
import { answerTo, rejectionIn, webPageAt } from "./errors.js";
import { requestFor } from "./request.js";

export interface ChatAccess {
  provider: "openai" | "ollama";
  apiKey: string | undefined;

  /** Undefined for OpenAI's own service. */
  baseUrl: string | undefined;
}

const CHARACTERS_A_TOKEN = 4;

/** A model behind the Chat Completions API, whoever serves it. */
export function chatModel(access: ChatAccess): Model {
  const client = clientFor(access);
  const dialects = new Dialects(access.baseUrl === undefined);

  return async (modelRequest, outerSignal) => {
    const { name } = modelRequest.model;
    const dialect = dialects.of(name);
    const request = requestFor(modelRequest, dialect);
    const completion = new Completion();

    const answer = await within(LONGEST_CALL_MS, outerSignal, async (signal) => {
      const { data: chunks, response } = await client.chat.completions.create(request, { signal }).withResponse();

      const contentType = response.headers.get("content-type") ?? "";

      if (contentType.includes("text/html")) {
        await response.body?.cancel();
        return webPageAt(access);
      }

      // Some servers answer in one piece whatever was asked.
      if (contentType.includes("application/json")) completion.add(await response.json());
      else for await (const chunk of chunks) completion.add(chunk);

      dialects.confirm(name, request);
      return answerIn(completion, modelRequest);
    }).catch((error: unknown): ModelAnswer => {
      const answered = answerTo(error, access, modelRequest);
      const rejection = answered.type === "rejected" || answered.type === "fault" ? rejectionIn(error) : undefined;
      const change = rejection && dialects.simplify(name, dialect, request, rejection, modelRequest.areToolsOptional);

      return change ? { type: "fault", cause: "fallback", message: `${change} (${rejection.detail})` } : answered;
    });

    return {
      answer: withoutKey(answer, access.apiKey),
      ...spentOn(completion, request),
      request,
      response: completion.whole(),
    };
  };
}

function clientFor({ provider, apiKey, baseUrl }: ChatAccess): OpenAI {
  // A local server may say nothing for longer than Node's five minutes, while it works through the other requests.
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0 });

  // The SDK adds headers from OpenAI's variables, and those may be secret.
  const headers = provider === "ollama" && { headers: { "content-type": "application/json" } };

  // The type is wide because undici's own differ from Node's copy of them.
  const patient: object = { fetch: (url: string, init: object) => fetch(url, { ...init, ...headers, dispatcher }) };

  return new OpenAI({
    baseURL: baseUrl ?? null,
    maxRetries: 0,
    timeout: LONGEST_CALL_MS,
    logLevel: "off",

    // The SDK insists on a key, but lets its header be left out.
    apiKey: apiKey ?? "none",
    ...(apiKey === undefined && { defaultHeaders: { authorization: null } }),
    ...(baseUrl !== undefined && patient),
  });
}

function answerIn({ content, refusal, toolCalls, finishReason }: Completion, { tools }: ModelRequest): ModelAnswer {
  if (finishReason === undefined) return { type: "fault", message: "the provider's stream ended before the reply did" };
  if (finishReason === "length") return unusable("the reply was cut off at max_tokens or the end of the context", true);
  if (refusal || finishReason === "content_filter") return { type: "refused", message: refusal };
  if (["error", "abort"].includes(finishReason)) return { type: "fault", message: "the provider gave up on the reply" };

  if (toolCalls.length === 0) return { type: "text", text: content, isLoose: true };
  if (tools.length === 0) return unusable("the model called a tool, although it has none");

  const calls = toolCalls.map(({ id, function: { name, arguments: written } }) => ({
    id,
    name,
    input: jsonIn(written || "{}") ?? written,
  }));

  // A server refuses a conversation in which arguments are not JSON, although its own model wrote them.
  const tool_calls = toolCalls.map((call) =>
    jsonIn(call.function.arguments) === undefined ? { ...call, function: { ...call.function, arguments: "{}" } } : call,
  );

  return { type: "tool_use", content: [{ role: "assistant", content, tool_calls }], calls };
}

/** Usage comes last in a stream, if at all. A reply without it must still count against a budget. */
function spentOn({ usage, length }: Completion, request: object): { usage: Usage; isEstimate?: boolean } {
  if (usage) {
    const cached = Math.min(usage.prompt_tokens_details?.cached_tokens ?? 0, usage.prompt_tokens);
    const tokens = { input_tokens: usage.prompt_tokens - cached, output_tokens: usage.completion_tokens };

    return { usage: { ...NO_USAGE, ...tokens, cache_read_tokens: cached } };
  }

  if (length === 0) return { usage: NO_USAGE };

  const input_tokens = Math.ceil(JSON.stringify(request).length / CHARACTERS_A_TOKEN);
  const output_tokens = Math.ceil(length / CHARACTERS_A_TOKEN);

  return { usage: { ...NO_USAGE, input_tokens, output_tokens }, isEstimate: true };
}
