import { spawn } from "node:child_process";
import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import { TillgreenError } from "../errors.js";
import type { Environment } from "./environment.js";

/** The first of these programs that is on PATH, and suits. */
export function findProgram(
  names: readonly string[],
  searchPath: string | undefined,
  suits: (path: string) => boolean = () => true,
): string | undefined {
  const folders = (searchPath ?? "").split(delimiter).filter(Boolean);

  return names
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => isExecutable(path) && suits(path));
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** Runs one of the host's own tools, never a candidate. A failure shows the end of its output. */
export function runTool(
  program: string,
  args: readonly string[],
  env: Environment,
  signal?: AbortSignal,
): Promise<void> {
  return new Promise((resolve, reject) => {
    const child = spawn(program, args, { env, signal, stdio: ["ignore", "pipe", "pipe"] });

    let output = "";
    const keep = (piece: Buffer): void => {
      output = (output + piece.toString()).slice(-2000);
    };
    child.stdout.on("data", keep);
    child.stderr.on("data", keep);

    child.on("error", reject);
    child.on("close", (status) => {
      if (status === 0) resolve();
      else reject(new TillgreenError(`\`${[program, ...args].join(" ")}\` failed:\n${output.trim()}`));
    });
  });
}
