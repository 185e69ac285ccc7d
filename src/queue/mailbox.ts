// A session stays with one worker, so calls about it go to that worker's own list and not through a queue. The worker
// answers on the caller's list, and sends a heartbeat there while the call is in progress.

import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import { z } from "zod";
import { jsonIn } from "../input/text.js";
import { Language } from "../languages/languages.js";
import { CommandResult } from "../session/command.js";
import { SessionSettings } from "../session/settings.js";
import type { RedisServer } from "./redis/shared.js";

export const SIGN_OF_LIFE_MS = 1000;

/** How long Redis keeps messages that nobody fetches, and the key of an owner that has stopped renewing it. */
export const KEPT_FOR_MS = 8000;

export const SessionCall = z.discriminatedUnion("type", [
  z.object({ type: z.literal("open"), settings: SessionSettings }),
  z.object({
    type: z.literal("exec"),
    code: z.string(),
    language: Language.optional(),
    timeout: z.number().positive().optional(),
    streams: z.boolean(),
  }),
  z.object({ type: z.literal("read"), path: z.string() }),
  z.object({ type: z.literal("write"), path: z.string(), base64: z.string() }),
  z.object({ type: z.enum(["list", "close"]) }),

  // The call of the same id is no longer wanted.
  z.object({ type: z.literal("cancel") }),
]);
export type SessionCall = z.infer<typeof SessionCall>;

export const CallLetter = z.object({ id: z.string(), from: z.string(), session: z.string(), call: SessionCall });
export type CallLetter = z.infer<typeof CallLetter>;

export const SessionAnswer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("working") }),
  z.object({ type: z.literal("output"), stream: z.enum(["stdout", "stderr"]), text: z.string() }),
  z.object({
    type: z.literal("done"),
    result: CommandResult.optional(),
    base64: z.string().optional(),
    files: z.array(z.object({ path: z.string(), bytes: z.number() })).optional(),
  }),
  z.object({
    type: z.literal("refused"),
    code: z.enum(["bad_request", "not_found", "gone", "too_large", "too_busy", "fault"]),
    message: z.string(),
  }),
]);
export type SessionAnswer = z.infer<typeof SessionAnswer>;

export const AnswerLetter = z.object({ id: z.string(), answer: SessionAnswer });
export type AnswerLetter = z.infer<typeof AnswerLetter>;

const POST = "redis.call('RPUSH', KEYS[1], ARGV[1]) redis.call('PEXPIRE', KEYS[1], ARGV[2])";

const keyOf = (name: string): string => `tillgreen:mailbox:${name}`;

/** This key exists for as long as the process of that name, which owns sessions, is alive. */
export const keyOfOwner = (name: string): string => `tillgreen:owner:${name}`;

export function post(redis: Redis, to: string, letter: CallLetter | AnswerLetter): Promise<unknown> {
  return redis.eval(POST, 1, keyOf(to), JSON.stringify(letter), KEPT_FOR_MS);
}

/** Hands over each message for a name, on a connection of its own, until the signal is aborted. */
export function listen<Letter>(
  server: RedisServer,
  name: string,
  schema: z.ZodType<Letter>,
  onMessage: (letter: Letter) => void,
  signal: AbortSignal,
): void {
  const listener = server.connect();
  signal.addEventListener("abort", () => listener.disconnect());

  const loop = async (): Promise<void> => {
    while (!signal.aborted) {
      const [, json = ""] =
        (await listener.blpop(keyOf(name), 0).catch(() => sleep(SIGN_OF_LIFE_MS, null, { signal }))) ?? [];
      const { data } = schema.safeParse(jsonIn(json));

      if (data) onMessage(data);
    }
  };
  loop().catch(() => {});
}
