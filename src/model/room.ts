// The room for a reply, where a model has less than our default.

import type { Extra, Extras } from "./extras.js";
import type { ModelRequest } from "./model.js";

/** The most that smaller and older models allow. */
const LOWER_LIMITS = [32_000, 16_000, 8192, 4096];

const FALLBACK = "has less room than the default --max-tokens, so its replies get less";

/** For a server that counts the room against its context or a rate limit. Without one, it gives what is left. */
const ANY_LIMIT: Extra = {
  name: "max_tokens",
  namedBy: /max_\w*tokens|output tokens|context.(length|size|window|limit)|too large/i,
  fallback: FALLBACK,
};

export function isRoom({ name }: Extra): boolean {
  return name.startsWith(ANY_LIMIT.name);
}

/** The request's room, or less if the model has refused that in words that match `namedBy`. */
export function loweredRoom({ maxTokens, room }: ModelRequest, extras: Extras, namedBy: RegExp): number {
  const limits = LOWER_LIMITS.filter((limit) => room !== "chosen" && limit < maxTokens);

  const refused = limits.filter(
    (limit, at) =>
      !extras.use({
        name: `${ANY_LIMIT.name}_over_${limit}`,
        replaces: `${ANY_LIMIT.name}_over_${limits[at - 1]}`,
        namedBy,
        isOnlyByName: true,
        fallback: FALLBACK,
      }),
  );

  return refused.at(-1) ?? maxTokens;
}

/** The same where a request may have no limit at all. Lowering comes first, since a server's own default can be far less. */
export function optionalRoom(request: ModelRequest, extras: Extras): number | undefined {
  const lowered = loweredRoom(request, extras, /^(?!.*(context|model_len|input|per min)).*max_\w*tokens/i);

  return request.room === "chosen" || extras.use(ANY_LIMIT) ? lowered : undefined;
}
