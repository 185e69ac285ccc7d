import { createHash } from "node:crypto";
import { readFileSync, readlinkSync } from "node:fs";
import { hostname } from "node:os";
import type { ContainerInfo } from "dockerode";
import { codeOf } from "../../errors.js";
import type { Engine } from "./engine/engine.js";

export const OWNER_LABEL = "tillgreen.owner";

const CLEANUP_TIMEOUT_MS = 30_000;

/** No live owner leaves a container stopped for this long. */
const ABANDONED_AFTER_SECONDS = 3600;

/** The owner is "scope/pid/start time". The scope is a hash of the host, its boot and the pid namespace. */
export function thisOwner(pid = process.pid): string {
  return `${pidScope()}/${pid}/${startTimeOf(pid)}`;
}

export function ownerLabels(pid = process.pid): Record<string, string> {
  return { [OWNER_LABEL]: thisOwner(pid) };
}

/**
 * Removes the containers of dead owners, and never those of a live one. It does its best and never throws. `isGone`
 * may know of owners that cannot be looked up from here.
 */
export async function sweep(engine: Engine, isGone: (owner: string) => boolean = () => false): Promise<void> {
  const containers = await listOwned(engine);

  await Promise.all(
    containers.filter((container) => isAbandoned(container, isGone)).map(({ Id }) => remove(engine, Id)),
  );
}

/** The containers of every tillgreen process on an engine, or none if it does not answer. */
export function listOwned(engine: Engine): Promise<ContainerInfo[]> {
  const abortSignal = AbortSignal.timeout(CLEANUP_TIMEOUT_MS);

  return engine.listContainers({ all: true, filters: { label: [OWNER_LABEL] }, abortSignal }).catch(() => []);
}

/** It does its best, and never throws. */
export async function remove(engine: Engine, container: string): Promise<void> {
  const options = { force: true, v: true, abortSignal: AbortSignal.timeout(CLEANUP_TIMEOUT_MS) };

  await engine
    .getContainer(container)
    .remove(options)
    .catch(() => {});
}

function isAbandoned({ Labels, State, Created }: ContainerInfo, isGone: (owner: string) => boolean): boolean {
  // An image of ours passes an empty label on to the containers that its user starts.
  const owner = Labels[OWNER_LABEL];
  if (!owner) return false;
  if (owner.startsWith(`${pidScope()}/`)) return isOwnerGone(owner, Created);

  // If an owner elsewhere has died, its supervisors have stopped.
  return ["exited", "created", "dead"].includes(State) && (isOwnerGone(owner, Created) || isGone(owner));
}

/** An owner in another scope cannot be looked up, so it counts as gone an hour after `madeAt`, in Unix seconds. */
export function isOwnerGone(owner: string, madeAt: number): boolean {
  const [ownerScope, pid, startTime] = owner.split("/");

  if (ownerScope !== pidScope()) return Date.now() / 1000 - madeAt > ABANDONED_AFTER_SECONDS;
  if (!exists(Number(pid))) return true;

  const startTimeNow = startTimeOf(Number(pid));
  return startTimeNow !== "" && startTimeNow !== startTime;
}

function exists(pid: number): boolean {
  try {
    process.kill(pid, 0);
    return true;
  } catch (error) {
    return codeOf(error) !== "ESRCH";
  }
}

function pidScope(): string {
  const parts = [
    hostname(),
    orNothing(() => readFileSync("/proc/sys/kernel/random/boot_id", "utf8")),
    orNothing(() => readlinkSync("/proc/self/ns/pid")),
  ];

  return createHash("sha256").update(parts.join("\0")).digest("hex").slice(0, 16);
}

/** When a process started, where the system says. One that has ended but is not yet reaped has no such time. */
function startTimeOf(pid: number): string {
  const stat = orNothing(() => readFileSync(`/proc/${pid}/stat`, "utf8"));
  const [state, ...later] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");

  return state === "Z" ? "ended" : (later[18] ?? "");
}

function orNothing(read: () => string): string {
  try {
    return read();
  } catch {
    return "";
  }
}
