import type { Redis } from "ioredis";
import { z } from "zod";
import { jsonIn } from "../input/text.js";
import type { Settings } from "../loop/settings.js";
import { FORMAT } from "../record/folder.js";
import type { QueueName } from "./dispatch.js";
import { Offer, refusalBy, type Demand } from "./policy.js";

export const HEARTBEAT_MS = 2000;
const ALIVE_FOR_SECONDS = 8;

/** Work that only one worker offers waits this long for it, since it may be restarting. */
const EXPECTED_BACK_FOR_SECONDS = 60;

const SMALLEST_WINDOW = 4;

export const Member = Offer.extend({
  id: z.string(),
  version: z.string(),
  format: z.number(),
  state: z.enum(["ready", "no_engine", "draining", "left"]),

  /** The owner label of its containers. */
  owner: z.string(),
  open_sessions: z.number().optional(),
  /** Checks and programs, of runs and of requests. */
  checks_a_second: z.number().optional(),
});
export type Member = z.infer<typeof Member>;

/** `silent` is the seconds since it was last heard of. */
export type Listed = Member & { silent: number };

/** ARGV: a member's id and JSON, or nothing. All times are the server's, so hosts need not agree on theirs. */
const READ_ROSTER = `
local now = tonumber(redis.call('TIME')[1])
if ARGV[1] then
  -- After a removal, a Redis that is full lets the script go on.
  redis.call('HDEL', KEYS[1], ARGV[1])
  redis.call('HSET', KEYS[1], ARGV[1], now .. ' ' .. ARGV[2])
end

local listed, stored = {}, redis.call('HGETALL', KEYS[1])
for at = 1, #stored, 2 do
  local seen, member = string.match(stored[at + 1], '^(%d+) (.*)')
  if now - seen > 3600 then redis.call('HDEL', KEYS[1], stored[at]) else table.insert(listed, {now - seen, member}) end
end
return listed`;

/** The workers of the last hour, and what follows from them. */
export class Roster {
  constructor(readonly members: readonly Listed[] = []) {}

  /** A worker passes its own entry, which is its heartbeat. */
  static async read(redis: Redis, own?: Member): Promise<Roster> {
    const reply = await redis.eval(READ_ROSTER, 1, "tillgreen:workers", ...(own ? [own.id, JSON.stringify(own)] : []));
    const rows = z.array(z.tuple([z.number(), z.string()])).parse(reply);

    return new Roster(
      rows.flatMap(([silent, json]) => {
        const { data } = Member.safeParse(jsonIn(json));
        return data ? [{ ...data, silent }] : [];
      }),
    );
  }

  get alive(): Listed[] {
    return this.members.filter(({ state, silent }) => state !== "left" && silent <= ALIVE_FOR_SECONDS);
  }

  /** Those that take our jobs of a role now. */
  working(role: QueueName): Listed[] {
    return this.alive.filter(
      (member) =>
        member[role] &&
        member.format >= FORMAT &&
        (member.state === "ready" || (member.state === "no_engine" && role === "model")),
    );
  }

  capacity(role: QueueName): number {
    return this.working(role).reduce((total, member) => total + (member[role]?.concurrency ?? 0), 0);
  }

  /** Enough live samples for one run to keep every worker busy, and so few that another never waits long behind them. */
  windowFor({ models }: Pick<Settings, "models">): number {
    return Math.max(SMALLEST_WINDOW, 2 * (this.capacity("check") + (models ? this.capacity("model") : 0)));
  }

  /** Why work of a role must wait, if it must. */
  absenceOf(role: QueueName): string | undefined {
    if (this.working(role).length > 0) return undefined;

    return role === "check" && this.alive.some(({ state }) => state === "no_engine")
      ? "No check worker can reach its Docker engine. Start one of their engines."
      : `No ${role} worker is alive. Start one with: tillgreen worker --role ${role}`;
  }

  /** Why a demand must wait, if it must. */
  obstacleTo(demand: Demand): string | undefined {
    const refusals = this.working(demand.role).map((member) => refusalBy(member, demand));

    return refusals.includes(undefined) ? undefined : (this.absenceOf(demand.role) ?? refusals[0]);
  }

  /** Why no worker will meet a demand. With none of its role alive, that cannot be known. */
  refusalOf(demand: Demand): string | undefined {
    const isExpected = (member: Listed): boolean =>
      member.silent <= EXPECTED_BACK_FOR_SECONDS && refusalBy(member, demand) === undefined;
    const present = this.alive.find((member) => member[demand.role]);

    return present && !this.members.some(isExpected) ? refusalBy(present, demand) : undefined;
  }

  /** Whether containers with this owner label belong to a worker that has gone. */
  isGone(owner: string): boolean {
    return (
      this.members.some((member) => member.owner === owner) && !this.alive.some((member) => member.owner === owner)
    );
  }
}
