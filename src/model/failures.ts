// What kind of failure an error is: the account's, the provider's, one prompt's, or not yet known.

import type { Server } from "./api.js";
import type { ServerError } from "./api-errors.js";
import { unusable, type ModelAnswer, type ModelRequest } from "./model.js";
import {
  BEYOND_CONTEXT,
  FILTERED,
  FILTERED_CODE,
  MALFORMED_REPLY,
  NO_ACCESS_CODE,
  NO_MONEY,
  NO_MONEY_CODE,
  NO_TOOLS,
} from "./wordings.js";

const LONGEST_DETAIL = 500;

/** The server's own words, for people. */
export function detailOf({ httpStatus, words }: ServerError, { key }: Server): string {
  return withoutKey(`${httpStatus ?? ""} ${words || "with no body"}`.trim(), key).slice(0, LONGEST_DETAIL);
}

/** The same for matching. A model's name is left out, since it may hold any word. */
export function cluesIn({ words, codes }: ServerError, { model }: ModelRequest): string {
  const clues = `${words.slice(0, LONGEST_DETAIL)} ${codes}`;

  return model.name.length < 4 ? clues : clues.replaceAll(model.name, "");
}

/** Some servers quote the key that they refuse. A short one is a dummy, and may be part of any word. */
export function withoutKey(text: string, key = ""): string {
  return key.length >= 8 ? text.replaceAll(key, "[the key]") : text;
}

/** The answer to an error that no change to the request would avoid, if it is one. */
export function certainFailure(error: ServerError, server: Server, request: ModelRequest): ModelAnswer | undefined {
  const { status, codes, retryAfter } = error;
  const [detail, clues] = [detailOf(error, server), cluesIn(error, request)];

  if (status === 402 || NO_MONEY_CODE.test(codes) || (status < 500 && NO_MONEY.test(clues))) {
    const less = /max_tokens/.test(clues) ? ", or resume with a lower --max-tokens" : "";
    return fatal(server, "says that the account can spend no more", detail, `Raise its limit or add credit${less}.`);
  }
  if (status === 401 || (status === 400 && /api.?key/i.test(clues))) {
    return fatal(server, "refused the API key", detail, server.advice.access);
  }
  if (NO_ACCESS_CODE.test(codes)) return fatal(server, "refused access", detail, server.advice.access);
  if (status === 429 && !/request too large/i.test(clues)) {
    return {
      type: "fault",
      cause: "rate_limit",
      message: `the provider asks for fewer requests (${detail})`,
      retryAfter,
    };
  }
  if (status === 503 || status === 529) {
    return { type: "fault", cause: "outage", message: `the provider is unavailable (${detail})`, retryAfter };
  }

  return MALFORMED_REPLY.test(clues) ? unusable(`the server could not read its model's reply (${detail})`) : undefined;
}

/** With another status, the same words are about the account or the filter itself. */
export function isFiltered(error: ServerError, request: ModelRequest): boolean {
  const words = error.status === 403 ? /input was flagged/i : [400, 422].includes(error.status) ? FILTERED : undefined;

  return (error.status !== 403 && FILTERED_CODE.test(error.codes)) || (words?.test(cluesIn(error, request)) ?? false);
}

export function isAboutSize(error: ServerError, request: ModelRequest): boolean {
  return [413, 429].includes(error.status) || BEYOND_CONTEXT.test(cluesIn(error, request));
}

/** Whether the request was at fault, so that sending it again unchanged is of no use. */
export function isRejection({ status }: ServerError): boolean {
  return status < 500 && ![408, 409, 499].includes(status);
}

/** The answer to a rejection that names the prompt's size or something that the user chose, if it names one. */
export function namedFailure(error: ServerError, server: Server, request: ModelRequest): ModelAnswer | undefined {
  const { model, maxTokens, room, tools, areToolsOptional } = request;
  const [detail, clues] = [detailOf(error, server), cluesIn(error, request)];
  const rejected = (remedy: string): ModelAnswer => rejection(server, detail, remedy);

  // Some servers count the room for the reply against their context or their rate limit, and then no task would fit.
  const context = Number(/context length (?:is|of) (?:only )?(\d+)/.exec(clues)?.[1]);
  const isAboutRoom = BEYOND_CONTEXT.test(clues)
    ? maxTokens > context / 2
    : /max_\w*tokens|request too large/i.test(clues);

  if (isAboutRoom && room === "raised") return { type: "no_room", message: detail };
  if (isAboutRoom && room === "chosen") return rejected("Resume with a lower --max-tokens.");
  if (isAboutSize(error, request)) {
    return { type: "refused", message: `the request is too large for it (${detail})` };
  }

  if (tools.length > 0 && !areToolsOptional && NO_TOOLS.test(clues)) {
    return rejected('Choose a model and a server that can call tools, or take "tools" out.');
  }
  if (model.temperature !== undefined && /temperature/i.test(clues)) {
    return rejected("Start a new run without --temperature.");
  }
  if (model.effort && !model.effort_is_default && /effort|think/i.test(clues)) {
    return rejected(`Start a new run without the effort "${model.effort}".`);
  }

  // A gateway says 404 also when none of its providers takes something that the request holds.
  return error.status === 404 && !/no endpoints|parameter/i.test(clues)
    ? fatal(server, `has no model ${JSON.stringify(model.name)}`, detail, server.advice.model)
    : undefined;
}

export function rejection(server: Server, detail: string, remedy = ""): ModelAnswer {
  return { type: "rejected", message: sentence(server, "rejected the request", detail, remedy) };
}

export function fatal(server: Server, what: string, detail: string, remedy: string): ModelAnswer {
  return { type: "fatal", message: sentence(server, what, detail, remedy) };
}

function sentence({ name }: Server, what: string, detail: string, remedy: string): string {
  return `${name.replace(/^t/, "T")} ${what} (${detail}). ${remedy}`.trimEnd();
}
