import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

export interface Finished {
  status: number | null;
  stdout: string;
  stderr: string;
  seconds: number;

  /** The peaks of the process and of its children, added up, in bytes. Linux only. */
  memory: number;
}

interface Settings {
  env?: NodeJS.ProcessEnv;
  cwd?: string;
  stdin?: string;
  watchesMemory?: boolean;
}

/** Runs a whole process, from its start to its exit. */
export async function timed([program = "", ...args]: readonly string[], settings: Settings = {}): Promise<Finished> {
  const started = performance.now();
  const child = spawn(program, args, { env: settings.env, cwd: settings.cwd });
  child.stdin.on("error", () => {}).end(settings.stdin);

  const peaks = new Map<string, number>();
  const watch = settings.watchesMemory ? setInterval(() => notePeaks(String(child.pid), peaks), 200) : undefined;

  try {
    const [stdout, stderr] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    const memory = [...peaks.values()].reduce((total, peak) => total + peak, 0);

    return { status: child.exitCode, stdout, stderr, seconds: (performance.now() - started) / 1000, memory };
  } finally {
    clearInterval(watch);
  }
}

/** The same, but it throws unless the process succeeds. */
export async function succeed(command: readonly string[], settings?: Settings): Promise<Finished> {
  const finished = await timed(command, settings);
  if (finished.status !== 0) throw new Error(`${command.join(" ")} failed:\n${finished.stderr.slice(-3000)}`);

  return finished;
}

export function median(values: readonly number[]): number {
  return values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;
}

function notePeaks(pid: string, peaks: Map<string, number>): void {
  try {
    const [, kibibytes] = /^VmHWM:\s*(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
    if (kibibytes) peaks.set(pid, 1024 * Number(kibibytes));

    const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8");
    for (const child of children.match(/\d+/g) ?? []) notePeaks(child, peaks);
  } catch {
    // It has just ended.
  }
}
