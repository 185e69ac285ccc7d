import { APIConnectionError, APIError } from "openai";
import { codeOf, messageOf } from "../../task/errors.js";
import { isRejection, LONGEST_DETAIL, passingFault, tooLarge } from "../http.js";
import type { ModelAnswer, ModelRequest } from "../model.js";
import type { Rejection } from "./dialect.js";

interface Server {
  provider: "openai" | "ollama";
  baseUrl: string | undefined;
}

const BEYOND_CONTEXT = /context.(length|size|window)|prompt is too long/i;

export function answerTo(
  error: unknown,
  { provider, baseUrl }: Server,
  { model, maxTokens }: ModelRequest,
): ModelAnswer {
  const isOllama = provider === "ollama";
  const variable = isOllama ? "OLLAMA_HOST" : "OPENAI_BASE_URL";
  const server =
    baseUrl === undefined ? "OpenAI" : `${isOllama ? "Ollama" : "the server"} at ${new URL(baseUrl).origin}`;

  if (error instanceof APIConnectionError) {
    const remedy =
      baseUrl === undefined ? "" : `. Start it${isOllama ? " with `ollama serve`" : ""}, or correct ${variable}`;
    return { type: "fault", message: `${server} cannot be reached (${rootCauseOf(error)})${remedy}` };
  }
  if (!isApiError(error)) return { type: "fault", message: `the provider's stream broke: ${messageOf(error)}` };

  const { status, detail } = rejectionIn(error) ?? {
    status: undefined,
    detail: error.message.slice(0, LONGEST_DETAIL),
  };
  const said = (what: string, remedy = ""): string =>
    `${server.replace(/^t/, "T")} ${what} (${detail}). ${remedy}`.trimEnd();

  if (status === 402 || /insufficient_quota|billing|spend_limit/.test(`${error.code} ${error.type}`)) {
    return {
      type: "fatal",
      message: said("says that the account can spend no more", "Raise its limit or add credit."),
    };
  }
  if (status === 401 || status === 403) {
    const remedy = isOllama
      ? "For a server that needs a key, use openai/ and OPENAI_BASE_URL."
      : "Check OPENAI_API_KEY.";
    return { type: "fatal", message: said("refused access", remedy) };
  }
  if (status === 404) {
    const remedy = isOllama
      ? `\`ollama list\` shows what it has, and \`ollama pull\` fetches more.`
      : "Check the model's name, and OPENAI_BASE_URL, which usually ends in /v1.";
    return { type: "fatal", message: said(`has no model ${JSON.stringify(model.name)}`, remedy) };
  }

  // Some servers count the room for the reply against their context or their rate limit, and then no task would fit.
  const context = Number(/context length is (\d+)/.exec(detail)?.[1]);
  if (maxTokens > context / 2 || (status === 429 && /request too large/i.test(detail))) {
    return { type: "rejected", message: said("rejected the request", "Resume with a lower --max-tokens.") };
  }

  // llama.cpp also speaks of its context, in a 500, when it is other requests that have filled it.
  const isBeyondContext = status === 400 && BEYOND_CONTEXT.test(`${detail} ${error.code}`);
  if (isBeyondContext || status === 413 || error.type === "exceed_context_size_error") return tooLarge(detail);

  // llama.cpp says so for as long as that takes, which can be minutes.
  if (status === 503 && /loading/i.test(detail)) {
    return { type: "fault", cause: "rate_limit", message: `the server is still loading its model (${detail})` };
  }

  if (status === 400 && /not support tools|tools? .*(requires|not supported)/i.test(detail)) {
    const remedy = 'Choose a model and a server that can call tools, or take "tools" out.';
    return { type: "rejected", message: said("rejected the request", remedy) };
  }

  return isRejection(status)
    ? { type: "rejected", message: said("rejected the request") }
    : passingFault(status, detail, error.headers);
}

/** A proxy's sign-in page, or a server's own front page, comes with status 200. */
export function webPageAt({ provider, baseUrl }: Server): ModelAnswer {
  const server = baseUrl === undefined ? "OpenAI" : new URL(baseUrl).origin;
  const setting = provider === "ollama" ? "OLLAMA_HOST" : "OPENAI_BASE_URL, which usually ends in /v1";

  return { type: "fault", message: `${server} sent a web page instead of a reply. Check ${setting}` };
}

/** What the server said, if it did answer. */
export function rejectionIn(error: unknown): Rejection | undefined {
  if (!isApiError(error) || error.status === undefined) return undefined;

  return { status: error.status, detail: error.message.slice(0, LONGEST_DETAIL) };
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}

function rootCauseOf(error: unknown): string {
  return error instanceof Error && error.cause ? rootCauseOf(error.cause) : (codeOf(error) ?? messageOf(error));
}
