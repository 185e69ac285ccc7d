import { labelOf } from "../loop/settings.js";
import { LONGEST_CALL_MS, type Api } from "./api.js";
import { within } from "./deadline.js";
import { withoutKey } from "./failures.js";
import type { Model, ModelAnswer, ModelRequest } from "./model.js";
import { AFTER_PROBE, PROMPT, Recovery } from "./recovery.js";

const SILENCE_MS = 60_000;

/** Many calls may be silent at once, and one notice does for all. */
const BETWEEN_NOTICES_MS = 5 * 60_000;

const HARMLESS_PROMPT =
  "This request only tests the connection. Use no tool, and give the shortest reply that you can.";

const ROOM_FOR_A_PROBE = 1024;

const AFTER_AN_ANSWERED_PROBE: ModelAnswer = {
  type: "fault",
  cause: "fallback",
  without: [AFTER_PROBE],
  message: "a harmless prompt was answered, so the real one is sent once more",
};

/** The models behind one API. What each of them refuses is remembered for as long as this lives. */
export function modelOver(api: Api, notify: (message: string) => void): Model {
  const recoveries = new Map<string, Recovery>();
  const noticedAt = new Map<string, number>();

  const noticeSilence = (label: string): void => {
    if (Date.now() - (noticedAt.get(label) ?? 0) < BETWEEN_NOTICES_MS) return;

    noticedAt.set(label, Date.now());
    notify(
      `${label} has sent nothing for a minute. It may be thinking, loading or busy. A call may take up to an hour.`,
    );
  };

  return async (request, outerSignal) => {
    const label = labelOf(request.model);
    const recovery = recoveries.get(label) ?? new Recovery(api.server);
    recoveries.set(label, recovery);

    const { without = [] } = request;
    const isProbe = without.includes(PROMPT);
    const extras = recovery.abilities.extrasFor(without);
    const sent = isProbe ? probeFor(request) : request;
    const exchange = api.prepare(sent, extras);
    const sentAt = performance.now();

    const silence = setTimeout(noticeSilence, SILENCE_MS, label).unref();
    let answer = await within(LONGEST_CALL_MS, outerSignal, (signal) => exchange.send(signal, () => silence.refresh()))
      .catch((error: unknown) => recovery.answerTo(error, sent, extras))
      .finally(() => clearTimeout(silence));

    const { response, ...spent } = exchange.received();
    const wasAnswered = response !== null && !["fault", "rejected", "fatal"].includes(answer.type);
    const fallbacks = wasAnswered ? recovery.abilities.confirm(extras, without).map(({ fallback }) => fallback) : [];

    if (wasAnswered) recovery.noteAnswer(request, sentAt);
    if (wasAnswered && isProbe) answer = AFTER_AN_ANSWERED_PROBE;
    if ("message" in answer) answer = { ...answer, message: withoutKey(answer.message, api.server.key) };

    return { answer, ...spent, fallbacks, request: exchange.body, response };
  };
}

/** The same request, with nothing of the task in it and no more room than the run began with. */
function probeFor(request: ModelRequest): ModelRequest {
  const room = request.room === "raised" && ({ room: "default", maxTokens: ROOM_FOR_A_PROBE } as const);

  return { ...request, prompt: HARMLESS_PROMPT, turns: [], postscript: undefined, ...room };
}
