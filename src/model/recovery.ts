import { messageOf } from "../task/errors.js";
import type { Server } from "./api.js";
import { Abilities, MAX_TOKENS, type Extra, type Extras } from "./extras.js";
import {
  BEYOND_CONTEXT,
  certainFailure,
  cluesIn,
  detailOf,
  fatal,
  isRejection,
  namedFailure,
  rejection,
} from "./failures.js";
import type { ModelAnswer, ModelRequest } from "./model.js";
import { ServerError, Unreachable, WebPage } from "./api-errors.js";

/** The last thing that a rejected request goes without. If it is taken then, the rejection was about the prompt. */
export const PROMPT = "prompt";

/** Decides what follows each failure of one model, from the error and from how its other requests have fared. */
export class Recovery {
  readonly abilities = new Abilities();
  private hasAnswered = false;

  /** The samples whose requests have failed since the model last answered one. Two are enough to tell. */
  private readonly failing = new Set<string | undefined>();

  constructor(private readonly server: Server) {}

  noteAnswer(): void {
    this.hasAnswered = true;
    this.failing.clear();
  }

  answerTo(thrown: unknown, request: ModelRequest, extras: Extras): ModelAnswer {
    const { server } = this;
    const error = ownErrorIn(thrown);

    if (error instanceof ServerError) {
      return certainFailure(error, server, request) ?? this.toUncertain(error, request, extras);
    }
    if (error instanceof WebPage) {
      return { type: "fault", message: `${server.name} sent a web page instead of a reply. ${server.advice.address}` };
    }
    if (!(error instanceof Unreachable)) {
      return { type: "fault", message: `the provider's stream broke: ${messageOf(error)}` };
    }
    if (error.isProxyRefusal) {
      return fatal(
        server,
        "is refused by the proxy",
        error.reason,
        "Check the proxy's user and password, or NO_PROXY.",
      );
    }

    // A server that has never answered is more likely a wrong address than an outage, and is not waited for.
    const remedy = /CERT|UNABLE_TO_VERIFY/.test(error.reason)
      ? "Name its certificate's authority in NODE_EXTRA_CA_CERTS"
      : server.advice.address;
    const message = `${server.name} cannot be reached (${error.reason}). ${remedy}`;

    return this.hasAnswered ? { type: "fault", cause: "outage", message } : { type: "fault", message };
  }

  /** Leaves out what the error names, or else each unproven extra in turn, and last of all the prompt. */
  private toUncertain(error: ServerError, request: ModelRequest, { used }: Extras): ModelAnswer {
    const { server, abilities } = this;
    const { without = [] } = request.fallback ?? {};
    const [detail, clues] = [detailOf(error, server), cluesIn(error, request)];

    const retryWithout = (name: string): ModelAnswer => ({
      type: "fault",
      cause: "fallback",
      without: [...without, name],
      message: detail,
    });

    const isSuspect = (extra: Extra): boolean => isRejection(error) || !abilities.hasTaken(extra);
    const isProbe = without.includes(PROMPT);
    const named = isProbe ? undefined : used.find((extra) => extra.namedBy?.test(clues) && isSuspect(extra));

    // More room after a reply was cut off was our idea, and going without a limit is no answer to its refusal.
    if (named?.name.startsWith(MAX_TOKENS.name) && request.room === "raised") return rejection(server, detail);

    if (named) {
      // A server's own failure, or one prompt's size, says nothing of other requests until the next try is answered.
      if (isRejection(error) && !BEYOND_CONTEXT.test(clues)) abilities.refuse(named);
      return retryWithout(named.name);
    }

    if (!isRejection(error)) return this.toFault(error, request);

    const known = namedFailure(error, server, request);
    if (known) return known;

    if (error.status === 403 && (isProbe || !this.hasAnswered)) {
      return fatal(server, "refused access", detail, server.advice.access);
    }
    if (isProbe || request.room === "raised") return rejection(server, detail);

    return retryWithout(used.find((extra) => !extra.isOnlyByName && !abilities.hasTaken(extra))?.name ?? PROMPT);
  }

  /** A 500 may be about one request. It is an outage once it meets several samples, with no answer in between. */
  private toFault(error: ServerError, { sample }: ModelRequest): ModelAnswer {
    const { retryAfter } = error;
    const message = `the provider failed (${detailOf(error, this.server)})`;

    if (this.failing.size < 2) this.failing.add(sample);
    return { type: "fault", message, retryAfter, ...(this.failing.size > 1 && { cause: "outage" }) };
  }
}

/** An SDK wraps what our fetch throws. For an error in mid-stream it throws its own, with the body as `error`. */
function ownErrorIn(thrown: unknown): unknown {
  if (!(thrown instanceof Error)) return thrown;
  if ([ServerError, Unreachable, WebPage].some((kind) => thrown.cause instanceof kind)) return thrown.cause;

  return "error" in thrown && thrown.error ? new ServerError(thrown.error) : thrown;
}
