import { messageOf } from "../errors.js";
import type { Server } from "./api.js";
import { ServerError, Unreachable, WebPage } from "./api-errors.js";
import { Abilities, type Extra, type Extras } from "./extras.js";
import {
  certainFailure,
  cluesIn,
  detailOf,
  fatal,
  isAboutSize,
  isFiltered,
  isRejection,
  namedFailure,
  rejection,
} from "./failures.js";
import type { ModelAnswer, ModelRequest } from "./model.js";
import { Outages } from "./outages.js";
import { isRoom } from "./room.js";
import { OUT_OF_MEMORY } from "./wordings.js";

type Fault = Extract<ModelAnswer, { type: "fault" }>;

/** The last thing that a rejected request goes without: a harmless prompt takes the place of its own. */
export const PROMPT = "prompt";

/** Marks the try that follows if that was answered. Only if this one is rejected too was it about the prompt. */
export const AFTER_PROBE = "after_probe";

/** A filter that stops more prompts than this in a row may be stopping the account. */
const MOST_FILTERED = 2;

/** Decides what follows each failure of one model, from the error and from how its other requests have fared. */
export class Recovery {
  readonly abilities = new Abilities();
  private readonly outages = new Outages();
  private filteredInARow = 0;

  constructor(private readonly server: Server) {}

  noteAnswer({ sample, without }: ModelRequest, sentAt: number): void {
    this.outages.noteAnswer(sentAt);
    if (!without?.includes(PROMPT)) this.outages.forget(sample);

    this.filteredInARow = 0;
  }

  answerTo(thrown: unknown, request: ModelRequest, extras: Extras): ModelAnswer {
    const { server, outages } = this;
    const error = ownErrorIn(thrown);

    if (error instanceof ServerError) {
      return certainFailure(error, server, request) ?? this.answerToUncertain(error, request, extras);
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

    const remedy = /CERT|UNABLE_TO_VERIFY/.test(error.reason)
      ? "Name its certificate's authority in NODE_EXTRA_CA_CERTS"
      : server.advice.address;
    const message = `${server.name} cannot be reached (${error.reason}). ${remedy}`;

    // A server that has never answered is more likely a wrong address than an outage, and is not waited for.
    return outages.hasAnswered ? this.outageOr({ type: "fault", message }, request, 1) : { type: "fault", message };
  }

  /** Leaves out what the error names, or else each unproven extra in turn, and last of all the prompt. */
  private answerToUncertain(error: ServerError, request: ModelRequest, { used }: Extras): ModelAnswer {
    const { server, abilities } = this;
    const { without = [] } = request;
    const [detail, clues] = [detailOf(error, server), cluesIn(error, request)];
    const isProbe = without.includes(PROMPT);
    const hasProbed = isProbe || without.includes(AFTER_PROBE);

    const retryWithout = (name: string): ModelAnswer => ({
      type: "fault",
      cause: "fallback",
      without: [...without, name],
      message: detail,
    });

    if (isFiltered(error, request) && !isProbe) {
      return hasProbed || ++this.filteredInARow <= MOST_FILTERED
        ? { type: "refused", message: detail }
        : retryWithout(PROMPT);
    }

    const isSuspect = (extra: Extra): boolean => isRejection(error) || !abilities.hasTaken(extra);
    const named = hasProbed ? undefined : used.find((extra) => extra.namedBy?.test(clues) && isSuspect(extra));

    // More room after a reply was cut off was our idea, and going without a limit is no answer to its refusal.
    if (named && isRoom(named) && request.room === "raised") return { type: "no_room", message: detail };

    if (named) {
      // A server's own failure, or one prompt's size, says nothing of other requests.
      if (isRejection(error) && !isAboutSize(error, request)) abilities.refuse(named);
      return retryWithout(named.name);
    }

    if (!isRejection(error)) return this.toFault(error, request);

    const known = namedFailure(error, server, request);
    if (known) return known;

    if (isProbe) {
      return error.status === 403
        ? fatal(server, "refused access", detail, server.advice.access)
        : rejection(server, detail);
    }
    if (hasProbed) return promptRejection(request, detail);

    const unproven = used.find((extra) => !extra.isOnlyByName && !abilities.hasTaken(extra));
    return retryWithout(unproven && error.status !== 403 ? unproven.name : PROMPT);
  }

  /** A 502 speaks of the server behind a gateway. Any other failure may be about one request. */
  private toFault(error: ServerError, request: ModelRequest): ModelAnswer {
    const { server, outages } = this;
    const { status, httpStatus, words, retryAfter } = error;
    const detail = detailOf(error, server);
    const fault: Fault = { type: "fault", message: `the provider failed (${detail})`, retryAfter };

    // Waiting frees no memory.
    if (OUT_OF_MEMORY.test(words)) return fault;

    // An error with a 200, from a server that has never answered, is more likely about its address.
    return httpStatus === undefined && !outages.hasAnswered
      ? fault
      : this.outageOr(fault, request, status === 502 ? 1 : 2);
  }

  /** If the only samples left are ones that always fail, nothing but a harmless prompt can show that there is no outage. */
  private outageOr(fault: Fault, { sample }: ModelRequest, fewestSamples: number): ModelAnswer {
    if (!this.outages.isOutage(sample, fewestSamples)) return fault;

    return this.outages.isDueForProbe()
      ? { ...fault, cause: "fallback", without: [PROMPT] }
      : { ...fault, cause: "outage" };
  }
}

/** In a conversation the server may dislike how we sent a turn back, which must not count against the model. */
function promptRejection({ turns }: ModelRequest, detail: string): ModelAnswer {
  return turns.length > 0
    ? { type: "fault", message: `the provider turned this conversation down (${detail})` }
    : { type: "refused", message: `the provider turned this prompt down (${detail})` };
}

/** An SDK wraps what our fetch throws. For an error in mid-stream it throws its own, with the body as `error`. */
function ownErrorIn(thrown: unknown): unknown {
  if (!(thrown instanceof Error)) return thrown;
  if ([ServerError, Unreachable, WebPage].some((kind) => thrown.cause instanceof kind)) return thrown.cause;

  return "error" in thrown && thrown.error ? new ServerError(thrown.error) : thrown;
}
