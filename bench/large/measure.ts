import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { build, type Plugin } from "esbuild";
import { joined } from "../../src/input/lines.js";
import { asLines, writeWhole } from "../../src/record/lines.js";
import { storedSummary } from "../../src/record/summary.js";

/** The cap on each command's heap. What lies outside the heap shows in its peak. */
const HEAP_MEGABYTES = 300;

/** Has a process say its peak resident size, as the kernel counts it, when it exits. */
const TELL_PEAK = 'data:text/javascript,process.on("exit",()=>console.error("peak",process.resourceUsage().maxRSS))';

export interface Measured {
  seconds: number;
  peak?: number;
}

let current = "";

export function folder(): string {
  return current;
}

export async function inNewFolder<Value>(use: () => Promise<Value>): Promise<Value> {
  current = mkdtempSync(join("/var/tmp", "tillgreen-bench-"));

  try {
    return await use();
  } finally {
    rmSync(current, { recursive: true, force: true });
  }
}

export function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

export function writeRows(name: string, count: number, rowAt: (index: number) => unknown): Promise<void> {
  function* rows(): Generator {
    for (let index = 0; index < count; index++) yield rowAt(index);
  }

  return writeWhole(join(current, name), joined(asLines(rows())));
}

/** As plain JavaScript, so that no loader of TypeScript is measured with it. */
export async function bundled(entry: string): Promise<string> {
  const outfile = fileURLToPath(new URL("../../node_modules/.cache/instant.mjs", import.meta.url));
  const ours: Plugin = {
    name: "dist",
    setup(builder) {
      builder.onResolve({ filter: /\/src\// }, ({ path, resolveDir }) => ({
        path: join(resolveDir, path.replace("/src/", "/dist/")),
        external: true,
      }));
    },
  };
  await build({ entryPoints: [entry], outfile, bundle: true, format: "esm", platform: "node", plugins: [ours] });

  return outfile;
}

/** Runs Node with these arguments. With `solved`, that many samples of the folder "run" must be. */
export async function measure(args: string[], solved?: number): Promise<Measured> {
  const started = performance.now();
  const child = spawn(process.execPath, [`--max-old-space-size=${HEAP_MEGABYTES}`, "--import", TELL_PEAK, ...args], {
    cwd: current,
    stdio: ["ignore", "pipe", "pipe"],
  });
  let errors = "";

  child.stdout.resume();
  child.stderr.on("data", (piece: Buffer) => (errors = (errors + piece.toString()).slice(-3000)));

  const [status] = await once(child, "close");
  if (status !== 0) throw new Error(`${args.join(" ")} ended with ${status}:\n${errors}`);

  const found = storedSummary(join(current, "run"))?.outcomes.solved;
  if (solved !== undefined && found !== solved) throw new Error(`${found} samples were solved, and not ${solved}`);

  return { seconds: (performance.now() - started) / 1000, peak: 1024 * Number(/peak (\d+)/.exec(errors)?.[1]) };
}

/** Returns what ends it. */
export function startService(program: string, args: string[]): () => Promise<unknown> {
  const child = spawn(program, args, { cwd: current, stdio: "ignore" });
  const ended = once(child, "exit");

  return () => {
    child.kill();

    return ended;
  };
}
