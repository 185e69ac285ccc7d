import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { ROOT } from "./files.js";

export const MAIN = join(ROOT, "dist/cli/main.js");

interface Options {
  cwd: string;
  env?: Record<string, string | undefined>;
  stdin?: string | Buffer;
}

/** Starts a program in a process group of its own, as a shell would. */
export function startProgram(program: string, args: string[], { cwd, env, stdin = "" }: Options) {
  const child = spawn(program, args, { cwd, env: { ...process.env, ...env }, detached: true });
  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

  child.stdout.on("data", (piece: Buffer) => output.stdout.push(piece));
  child.stderr.on("data", (piece: Buffer) => output.stderr.push(piece));
  child.stdin.on("error", () => {}).end(stdin);
  onTestFinished(() => void child.kill("SIGKILL"));

  const ended = new Promise<{ status: number | null; stdout: string; stderr: string; bytes: Buffer; pid: number }>(
    (resolve) =>
      child.on("close", (status) => {
        const bytes = Buffer.concat(output.stdout);
        resolve({
          status,
          bytes,
          stdout: bytes.toString(),
          stderr: Buffer.concat(output.stderr).toString(),
          pid: child.pid!,
        });
      }),
  );

  return { pid: child.pid!, ended, stderr: () => Buffer.concat(output.stderr).toString() };
}

export function start(args: string[], options: Options) {
  return startProgram(process.execPath, [MAIN, ...args], options);
}

export function tillgreen(args: string[], options: Options) {
  return start(args, options).ended;
}

export function until<Value>(condition: () => Value | Promise<Value>) {
  return vi.waitUntil(condition, { timeout: 60_000, interval: 10 });
}

/** The live processes whose command line holds this text. A private Redis names its socket there. */
export function processesNaming(text: string): { pid: number; command: string }[] {
  return readdirSync("/proc")
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        const command = readFileSync(`/proc/${pid}/cmdline`, "utf8");
        return command.includes(text) ? [{ pid: Number(pid), command }] : [];
      } catch {
        return [];
      }
    });
}
