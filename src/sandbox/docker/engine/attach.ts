import { Duplex } from "node:stream";
import type { Exec, ExecCreateOptions } from "dockerode";
import { SandboxFault } from "../../sandbox.js";
import { dial, type Engine } from "./engine.js";

export const REQUEST_TIMEOUT_MS = 60_000;

/** A container's stdin, and its output in the engine's frames. */
export function attachTo(engine: Engine, container: string): Promise<Duplex> {
  // dockerode's own attach sends its options as a body, which can turn up on the container's stdin.
  return hijack(engine, {
    path: `/containers/${container}/attach?`,
    options: { stream: true, stdin: true, stdout: true, stderr: true },
    file: Buffer.alloc(0),
  });
}

/** The same for a further program in a container that is running. */
export async function startIn(
  engine: Engine,
  container: string,
  program: ExecCreateOptions,
): Promise<{ output: Duplex; exec: Exec }> {
  const abortSignal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const exec = await engine.getContainer(container).exec({ AttachStdout: true, ...program, abortSignal });

  return {
    exec,
    output: await hijack(engine, { path: `/exec/${exec.id}/start`, options: { Detach: false, Tty: false } }),
  };
}

async function hijack(engine: Engine, request: Omit<Parameters<typeof dial>[1], "method">): Promise<Duplex> {
  const abortSignal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  const attached = await dial(engine, { ...request, method: "POST", hijack: true, isStream: true, abortSignal });
  if (!(attached instanceof Duplex)) throw new SandboxFault("the engine did not hand over the container's stdin");

  // Reading reports the same errors. Without a listener, one would end the process.
  attached.on("error", () => {});
  return attached;
}
