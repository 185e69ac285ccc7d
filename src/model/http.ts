import type { ModelAnswer } from "./model.js";

/** An SDK's own timeout ends when a stream begins. */
export const LONGEST_CALL_MS = 60 * 60 * 1000;

export const LONGEST_DETAIL = 500;

/** Some servers quote the key that they refuse. A short one is a dummy, and may be part of any word. */
export function withoutKey(answer: ModelAnswer, key = ""): ModelAnswer {
  return "message" in answer && key.length >= 8
    ? { ...answer, message: answer.message.replaceAll(key, "[the key]") }
    : answer;
}

/** Whether the request was at fault, so that sending it again is of no use. */
export function isRejection(status: number | undefined): boolean {
  return status !== undefined && status < 500 && ![408, 409, 429, 499].includes(status);
}

/** This is about one task's size, and the run's other tasks must still get their turn. */
export function tooLarge(detail: string): ModelAnswer {
  return { type: "refused", message: `the request is too large for it (${detail})` };
}

export function passingFault(status: number | undefined, detail: string, headers: Headers | undefined): ModelAnswer {
  const retryAfter = retryAfterIn(headers);

  return status === 429
    ? { type: "fault", cause: "rate_limit", message: `the provider asks for fewer requests (${detail})`, retryAfter }
    : { type: "fault", message: `the provider failed (${detail})`, retryAfter };
}

function retryAfterIn(headers: Headers | undefined): number | undefined {
  const milliseconds = Number.parseFloat(headers?.get("retry-after-ms") ?? "");
  const written = headers?.get("retry-after") ?? "";
  const seconds = /^[\d.]+$/.test(written) ? Number(written) : (Date.parse(written) - Date.now()) / 1000;

  return [milliseconds / 1000, seconds].find((wait) => Number.isFinite(wait) && wait >= 0);
}
