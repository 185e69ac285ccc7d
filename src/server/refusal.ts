import { z } from "zod";
import { type Naming, TillgreenError } from "../errors.js";
import { NoRoom } from "../input/spool.js";
import { isRedisFull, REDIS_IS_FULL, RedisUnreachable } from "../queue/redis/shared.js";

const STATUSES = {
  bad_request: 400,
  not_sealed: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  wrong_method: 405,
  stalled: 408,
  conflict: 409,
  gone: 410,
  too_large: 413,
  not_json: 415,
  key_reused: 422,
  too_busy: 429,
  hung_up: 499,
  internal: 500,
  halted: 500,
  no_worker: 503,
  no_redis: 503,
  fault: 503,
  shutting_down: 503,
  try_again: 504,
} as const;

export type Code = keyof typeof STATUSES;

export const ErrorReply = z.object({
  error: z.object({ code: z.string().describe(Object.keys(STATUSES).join(", ")), message: z.string() }),
});

/** Whether nobody is there to do the work, which may change. */
export function isOutage(error: unknown): error is Refusal {
  return error instanceof Refusal && (error.code === "no_worker" || error.code === "no_redis");
}

/** Why a request is not served. The code is for programs, and the message says what to do. */
export class Refusal extends Error {
  constructor(
    readonly code: Code,
    message: string,
  ) {
    super(message);
  }

  /** A bug's own message may hold anything, so it stays in the log. */
  static of(error: unknown, nameField: Naming): Refusal {
    if (error instanceof Refusal) return error;
    if (error instanceof RedisUnreachable) return new Refusal("no_redis", error.message);
    if (isRedisFull(error)) return new Refusal("no_redis", REDIS_IS_FULL);
    if (error instanceof NoRoom) return new Refusal("fault", "The server has no room for temporary files.");
    if (error instanceof TillgreenError) return new Refusal("bad_request", error.wordedWith(nameField));

    return new Refusal("internal", "This is a bug in tillgreen. The server's log has more.");
  }

  /** For clients that try again after a 504, and after nothing else. */
  get asTimeout(): Refusal {
    return [408, 429, 503].includes(STATUSES[this.code]) ? new Refusal("try_again", this.message) : this;
  }

  get body(): z.infer<typeof ErrorReply> {
    return { error: { code: this.code, message: this.message } };
  }

  get response(): Response {
    const status = STATUSES[this.code];
    const headers = new Headers();

    if (status === 401) headers.set("www-authenticate", "Bearer");
    if (status === 408) headers.set("connection", "close");
    if (status === 429 || status === 503) headers.set("retry-after", "5");

    return Response.json(this.body, { status, headers });
  }
}
