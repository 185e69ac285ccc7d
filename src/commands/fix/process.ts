import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync } from "node:fs";
import { constants } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import type { Exit } from "../../sandbox/sandbox.js";
import { openStreams } from "./streams.js";

/** Descriptor 3 closes when we die, however that happens, and then the whole group is killed. */
const DIE_WITH_PARENT = `(trap '' TERM ABRT; read -r _ <&3; kill -s KILL 0) </dev/null >/dev/null 2>&1 & exec "$@" 3<&-`;

const GRACE_MS = 2000;

export interface HostCommand {
  argv: string[];
  cwd: string;
  env: Environment;
  stdin?: string;
  seconds: number;
  onOutput: (stream: "stdout" | "stderr", bytes: Buffer) => void;
}

/**
 * Runs something of the user's outside any container, and resolves once it and its process group have gone. The time
 * limit and the signal both ask it to stop, and then make it.
 */
export async function runOnHost(command: HostCommand, signal: AbortSignal): Promise<Exit & { isLate: boolean }> {
  const { argv, cwd, env, stdin = "", seconds, onOutput } = command;
  const { theirs, stdout, stderr } = openStreams(stdin);

  const child = spawn("/bin/sh", ["-c", DIE_WITH_PARENT, "sh", ...argv], {
    cwd,
    env,
    detached: true,
    stdio: [...theirs, "pipe"],
  });
  for (const descriptor of theirs) closeSync(descriptor);

  const send = (name: NodeJS.Signals): void => {
    try {
      if (child.pid !== undefined) process.kill(-child.pid, name);
    } catch {
      // The group has already gone.
    }
  };

  let isLate = false;
  const timers = [
    setTimeout(() => {
      isLate = true;
      stop();
    }, seconds * 1000),
  ];

  function stop(): void {
    send("SIGTERM");
    timers.push(setTimeout(send, GRACE_MS, "SIGKILL"));
  }

  stdout.on("data", (bytes: Buffer) => onOutput("stdout", bytes));
  stderr.on("data", (bytes: Buffer) => onOutput("stderr", bytes));

  signal.addEventListener("abort", stop);
  if (signal.aborted) stop();

  const closed = Promise.allSettled([once(stdout, "close"), once(stderr, "close")]);

  try {
    await once(child, "exit");
    const number = child.signalCode ? constants.signals[child.signalCode] : 0;

    return { code: child.exitCode ?? 128 + number, signal: number, isLate };
  } catch (error) {
    throw new TillgreenError(`A shell could not be started in ${cwd}: ${messageOf(error)}`);
  } finally {
    signal.removeEventListener("abort", stop);
    for (const timer of timers) clearTimeout(timer);
    send("SIGKILL");

    // A daemon that left the group may hold the pipes open for ever.
    await Promise.race([closed, sleep(GRACE_MS, undefined, { ref: false })]);
    for (const stream of [stdout, stderr, child.stdio[3]]) stream?.destroy();
  }
}
