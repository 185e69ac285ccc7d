import { randomUUID } from "node:crypto";
import { Duplex } from "node:stream";
import type { Container } from "dockerode";
import { messageOf, TillgreenError } from "../task/errors.js";
import type { Limits } from "../task/limits.js";
import { foldersAbove } from "../task/paths.js";
import { Conversation, wallSeconds, type Silence } from "./conversation.js";
import { dial, ping, statusOf, type Engine } from "./engine.js";
import { diskSpace, restrictedContainer } from "./restrictions.js";
import {
  NO_ENDING,
  SandboxFault,
  type Enclosure,
  type Ending,
  type Programs,
  type Sandbox,
  type SandboxFile,
} from "./sandbox.js";
import { ownerLabels, remove, sweep } from "./sweep.js";

const REQUEST_TIMEOUT_MS = 60_000;

/** The supervisor keeps the deadline. The host steps in only if it has not, this much later. */
const BACKSTOP_GRACE_SECONDS = 10;

const OUT_OF_MEMORY: Ending = { ...NO_ENDING, limit: "memory" };

export interface DockerSandbox extends Sandbox {
  /** Tries again to remove the containers that the engine failed to. */
  tidy(): Promise<void>;
}

/**
 * A sandbox that never uses a container twice. Opening it also clears away those of dead owners. `runtime` is the OCI
 * runtime, if not the engine's default.
 */
export function openSandbox(engine: Engine, runtime?: string): DockerSandbox {
  const chores = new Set<Promise<void>>();
  const inBackground = (chore: Promise<void>): void => {
    const tracked = chore.finally(() => chores.delete(tracked));
    chores.add(tracked);
  };

  // An engine that was away could not remove these, and no sweep will while we live.
  const leftOver = new Set<string>();
  const discard = async (name: string): Promise<void> => {
    if (await remove(engine, name)) leftOver.delete(name);
    else leftOver.add(name);
  };

  const tidy = async (): Promise<void> => {
    await Promise.all(Array.from(leftOver, discard));
  };

  inBackground(sweep(engine));

  const enclose: Sandbox["enclose"] = async (enclosure, use, signal) => {
    signal?.throwIfAborted();

    // The name is known beforehand, so the container can be removed even if its creation seemed to fail.
    const name = `tillgreen-${randomUUID()}`;
    try {
      const container = await create(engine, name, enclosure, runtime);
      return await lend(engine, container, enclosure.limits, use, signal);
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof SandboxFault || error instanceof TillgreenError) throw error;

      throw new SandboxFault(`the sandbox failed: ${messageOf(error).trim()}`);
    } finally {
      inBackground(discard(name));
    }
  };

  return {
    enclose,
    execute: (execution, signal) => enclose(execution, (execute) => execute(execution), signal),

    tidy,

    async close() {
      await Promise.all(chores);
      await tidy();
    },
  };
}

/** The room that files may take in a sandbox, where each, and each folder, takes a page of memory more. */
export function roomFor(files: readonly SandboxFile[] = []): number {
  const page = process.arch === "x64" ? 4096 : 64 * 1024;

  const folders = new Set(files.flatMap(({ path }) => foldersAbove(path)));

  return files.reduce((total, { content }) => total + Buffer.byteLength(content) + page, folders.size * page);
}

/** A candidate too large to be unpacked must get a verdict, not a fault. */
function filesFit({ candidate, tests, fixed }: Programs, limits: Limits): boolean {
  const disk = diskSpace(limits);

  return roomFor(candidate.files) + roomFor(fixed) <= disk.candidate && roomFor(tests?.files) <= disk.tests;
}

async function create(engine: Engine, name: string, enclosure: Enclosure, runtime?: string): Promise<Container> {
  try {
    const options = restrictedContainer(enclosure, ownerLabels(), runtime);
    return await engine.createContainer({ ...options, name, abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  } catch (error) {
    if (statusOf(error) === 404) {
      throw new TillgreenError("The sandbox image is no longer in the engine. `tillgreen setup` builds it again.");
    }
    if (statusOf(error) === 400) {
      throw new TillgreenError(`The engine refuses the sandbox's settings: ${messageOf(error).trim()}`);
    }
    throw error;
  }
}

async function lend<Value>(
  engine: Engine,
  container: Container,
  limits: Limits,
  use: (execute: (programs: Programs) => Promise<Ending>) => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  const attached = await attach(engine, container);
  const conversation = new Conversation(attached, limits);
  const hangUp = (): void => {
    attached.destroy();
  };

  const execute = async (programs: Programs): Promise<Ending> => {
    if (!filesFit(programs, limits)) return OUT_OF_MEMORY;

    const backstop = setTimeout(hangUp, (wallSeconds(limits) + BACKSTOP_GRACE_SECONDS) * 1000);
    const result = await conversation.run(programs).finally(() => clearTimeout(backstop));

    signal?.throwIfAborted();
    return "complaints" in result ? inquest(engine, container, result) : result;
  };

  signal?.addEventListener("abort", hangUp);

  try {
    signal?.throwIfAborted();
    await container.start({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

    return await use(execute);
  } finally {
    signal?.removeEventListener("abort", hangUp);
    hangUp();
  }
}

/** dockerode's own attach sends its options as a body, which can turn up on the container's stdin. */
async function attach(engine: Engine, container: Container): Promise<Duplex> {
  const attached = await dial(engine, {
    path: `/containers/${container.id}/attach?`,
    method: "POST",
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
    hijack: true,
    isStream: true,
    abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS),
  });
  if (!(attached instanceof Duplex)) throw new SandboxFault("the engine did not hand over the container's stdin");

  // Reading reports the same errors. Unheard, one would end the process.
  attached.on("error", () => {});
  return attached;
}

/** Asks the engine what became of a container whose supervisor fell silent. If it cannot say, that is its fault. */
async function inquest(
  engine: Engine,
  container: Container,
  { candidateStarted, complaints }: Silence,
): Promise<Ending> {
  await container.wait({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) }).catch(() => {});

  const { State } = await container.inspect({ abortSignal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
  if (State.OOMKilled && candidateStarted) return OUT_OF_MEMORY;

  // No candidate can send the supervisor a SIGTERM, of which it dies without a word. An engine that stops does.
  const wasStopped = [2, 143].includes(State.ExitCode) && complaints.trim() === "";
  const isSuspect = candidateStarted && !wasStopped && !(await ping(engine));

  const detail = complaints.trim() ? `: ${complaints.trim().split("\n")[0]}` : "";
  throw new SandboxFault(
    `the container ended without a closing message (status ${State.ExitCode})${detail}`,
    isSuspect,
  );
}
