import { jsonIn } from "../input/text.js";
import { isPlainObject } from "../input/value.js";
import { BEYOND_CONTEXT, FILTERED, NO_MONEY } from "./wordings.js";

/** An error in mid-stream has a type or a code in place of a status. */
const STATUS_OF_CODE = new Map([
  ["invalid_request_error", 400],
  ["invalid_prompt", 400],
  ["bio_policy", 400],
  ["context_length_exceeded", 400],
  ["authentication_error", 401],
  ["billing_error", 402],
  ["permission_error", 403],
  ["not_found_error", 404],
  ["api_error", 500],
  ["server_error", 500],
  ["rate_limit_error", 429],
  ["rate_limit_exceeded", 429],
  ["server_is_overloaded", 503],
  ["overloaded_error", 529],
]);

/**
 * What a server said in turning a request down, in whatever shape it said it. The message is fixed, since an SDK drops
 * an error whose message speaks of a timeout.
 */
export class ServerError extends Error {
  /** The HTTP status, or for an error that came with a 200, the one that it would have had. */
  readonly status: number;
  readonly words: string;

  /** The fields that are meant for programs: its code, its type and the parameter that it blames. */
  readonly codes: string;

  constructor(
    body: unknown,
    readonly httpStatus?: number,
    readonly retryAfter?: number,
  ) {
    super("the server answered with an error");

    const json = typeof body === "string" ? (jsonIn(body) ?? body) : body;
    const codes = codesIn(json);
    const implied = codes.map((code) => (/^[45]\d\d$/.test(code) ? Number(code) : STATUS_OF_CODE.get(code)));

    this.words = (wordsIn(json) || (JSON.stringify(json) ?? "").replace(/^""$/, "")).replace(/\s+/g, " ").trim();
    this.codes = codes.join(" ");

    const isRejection = [BEYOND_CONTEXT, FILTERED, NO_MONEY].some((wording) => wording.test(this.words));
    this.status = httpStatus ?? implied.find(Boolean) ?? (isRejection ? 400 : 500);
  }
}

/** No answer came at all. `isProxyRefusal` says that a proxy answered, and will not pass the request on. */
export class Unreachable extends Error {
  constructor(
    readonly reason: string,
    readonly isProxyRefusal = false,
  ) {
    super("the server was not reached");
  }
}

/** A proxy's sign-in page, or a server's own front page, comes with status 200. */
export class WebPage extends Error {}

function wordsIn(json: unknown): string {
  if (typeof json === "string")
    return /^\s*</.test(json) ? json.replace(/<(style|script)[^]*?<\/\1>|<[^>]*>/gi, " ") : json;
  if (Array.isArray(json)) return json.map(wordsIn).filter(Boolean).join("; ");
  if (!isPlainObject(json)) return "";

  // A gateway keeps the provider's own error in `metadata.raw`, and FastAPI names a field in `loc`.
  const { error, errors, message, detail, msg, loc, metadata } = json;
  const raw = isPlainObject(metadata) && typeof metadata.raw === "string" ? metadata.raw : "";
  const parts = [Array.isArray(loc) ? loc.join(".") : "", error, errors, message, detail, msg, jsonIn(raw) ?? raw];

  return [...new Set(parts.map(wordsIn))].filter(Boolean).join(": ");
}

function codesIn(json: unknown): string[] {
  if (Array.isArray(json)) return json.flatMap(codesIn);
  if (!isPlainObject(json)) return [];

  const own = [json.error_code, json.code, json.type, json.param].flatMap((code) =>
    typeof code === "string" || typeof code === "number" ? String(code) : [],
  );

  return [...codesIn(json.error), ...codesIn(json.details), ...own];
}
