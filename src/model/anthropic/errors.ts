import { APIError } from "@anthropic-ai/sdk";
import { messageOf } from "../../task/errors.js";
import { isRejection, LONGEST_DETAIL, passingFault, tooLarge } from "../http.js";
import type { ModelAnswer } from "../model.js";

/** An error in mid-stream has a type and no status. */
const STATUS_OF_TYPE: Partial<Record<string, number>> = {
  invalid_request_error: 400,
  authentication_error: 401,
  billing_error: 402,
  permission_error: 403,
  not_found_error: 404,
  rate_limit_error: 429,
};

export function answerTo(error: unknown): ModelAnswer {
  if (!isApiError(error)) return { type: "fault", message: `the provider's stream broke: ${messageOf(error)}` };

  const status = error.status ?? STATUS_OF_TYPE[error.type ?? ""];
  const detail = [error.status, error.apiMessage ?? error.message].filter(Boolean).join(": ").slice(0, LONGEST_DETAIL);
  const fatal = (what: string, remedy: string): ModelAnswer => ({
    type: "fatal",
    message: `${what} (${detail}). ${remedy}`,
  });

  if (status === 402 || /spend_limit|billing/.test(error.errorCode ?? "")) {
    return fatal("The Anthropic account can spend no more", "Raise its limit or add credit.");
  }
  if (status === 401) return fatal("Anthropic refused the API key", "Check ANTHROPIC_API_KEY.");
  if (status === 403) return fatal("Anthropic refused access", "Check what ANTHROPIC_API_KEY is allowed to use.");
  if (status === 404)
    return fatal("Anthropic has no such model", "Start a new run with another --model, or correct ANTHROPIC_BASE_URL.");

  if (status === 413 || (status === 400 && /prompt is too long/i.test(detail))) return tooLarge(detail);
  if (isRejection(status)) return { type: "rejected", message: `Anthropic rejected the request (${detail}).` };

  return passingFault(status, detail, error.headers);
}

function isApiError(error: unknown): error is APIError {
  return error instanceof APIError;
}
