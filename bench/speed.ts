// How fast samples are scored, beside the peers. docs/performance.md has the figures and the method.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { messageOf } from "../src/errors.js";
import { searchForEngine } from "../src/sandbox/docker/engine/search.js";
import { ensureImage, recipeFor } from "../src/sandbox/docker/images/images.js";
import { checksInLoop, score, TILLGREEN } from "./speed/ours.js";
import { median, succeed } from "./speed/process.js";
import { readSamples, tasksFileIn, workloadOf, type Scored, type Workload } from "./speed/workload.js";
import * as peers from "./speed/peers.js";

const PARTS = ["reused", "fresh", "loop", "scale", "help"] as const;
const USAGE = `Usage: npm run bench -- DATA [${PARTS.join(" ")}]
DATA is a folder with humaneval/HumanEval.jsonl.gz and samples/codegen-16b.jsonl. The default is every part.`;

/** The slow peers get the first sample of each task. */
const SLICE_EVERY = 10;
const HELP_ROUNDS = 31;

const [given = "", ...parts] = parseArgs({ allowPositionals: true, strict: false }).positionals;
const data = resolve(process.env.INIT_CWD ?? ".", given);
if (!existsSync(tasksFileIn(data)) || parts.some((part) => !PARTS.some((known) => known === part))) quit(USAGE);

const search = await searchForEngine(process.env);
if (!search) quit("No Docker engine is running. Start yours, or run `tillgreen setup`.");

// NODE_EXTRA_CA_CERTS and the like slow the start of a bare node too, which would flatter ours.
const own = Object.entries(process.env).filter(([name]) => !/^(ANTHROPIC|OPENAI|TILLGREEN|NODE)_/.test(name));
const env = { ...Object.fromEntries(own), DOCKER_HOST: search.address };
await ensureImage({ engine: search.engine, env, notify: print }, "python");

const folder = mkdtempSync(join(tmpdir(), "tillgreen-bench-"));
const place = { folder, env, image: recipeFor("python").tag };

const samples = readSamples(data);
const all = workloadOf(data, folder, samples);
const slice = workloadOf(
  data,
  folder,
  samples.filter((_, index) => index % SLICE_EVERY === 0),
);

let installing: Promise<void> | undefined;

function print(line: string): void {
  process.stdout.write(`${line}\n`);
}

function quit(message: string): never {
  process.stderr.write(`${message}\n`);
  process.exit(2);
}

/** Prints a contender's rate, and returns it. A verdict that differs from the file's fails the benchmark. */
function rateOf(name: string, workload: Workload, { seconds, passed }: Scored): number {
  const { length } = workload.samples;
  const differing = workload.samples.filter(({ reference }, index) => passed[index] !== (reference === "passed"));
  if (differing.length > 0) process.exitCode = 1;

  const verdicts =
    differing.length > 0 ? `verdicts DIFFER on ${differing.map(({ task_id }) => task_id).join(", ")}` : "same verdicts";
  print(
    `${name}: ${length} samples in ${seconds.toFixed(1)} s, ${(length / seconds).toFixed(2)} a second, ${verdicts}`,
  );

  return length / seconds;
}

/** A peer that cannot run here has no rate, so it meets no target. */
async function peerRate(name: string, peer: peers.Peer, workload: Workload): Promise<number> {
  await (installing ??= peers.installPeers(place));

  try {
    return rateOf(name, workload, await peer(workload, place));
  } catch (error) {
    print(`${name} could not run: ${messageOf(error)}`);
    process.exitCode = 1;
    return Number.NaN;
  }
}

function judge(what: string, ratio: number, bound: "at least" | "at most", target: number): void {
  const isMet = bound === "at least" ? ratio >= target : ratio <= target;

  print(`  ${isMet ? "met" : "MISSED"}: ${what} is ${ratio.toFixed(3)}, and should be ${bound} ${target}`);
}

const measure: Record<(typeof PARTS)[number], () => Promise<void>> = {
  async reused() {
    const theirs = await peerRate("human-eval", peers.humanEval, all);
    const ours = rateOf("tillgreen, reused", all, await score("reused", all, place));
    await peerRate("llm-sandbox, pooled", peers.llmSandboxPooled, slice);

    judge("reused over human-eval", ours / theirs, "at least", 2);
  },

  async fresh() {
    const ours = rateOf("tillgreen, fresh", all, await score("fresh", all, place));
    const plain = await peerRate("docker run", peers.dockerRun, slice);
    const inspect = await peerRate("Inspect", peers.inspect, slice);
    const llmSandbox = await peerRate("llm-sandbox", peers.llmSandbox, slice);

    judge("fresh over docker run", ours / plain, "at least", 1.5);
    judge("fresh over the faster of Inspect and llm-sandbox", ours / Math.max(inspect, llmSandbox), "at least", 1);
  },

  async loop() {
    const [fresh, reused] = [await checksInLoop("fresh", all, place), await checksInLoop("reused", all, place)];

    const plain: number[] = [];
    for (const program of fresh.programs) plain.push((await peers.dockerRunOne(program, place)).seconds);

    const medians = Object.entries({ fresh: fresh.seconds, reused: reused.seconds, "docker run": plain });
    for (const [name, seconds] of medians) {
      print(`One check, ${name}: ${(1000 * median(seconds)).toFixed(0)} ms, the median of ${seconds.length}`);
    }

    judge("a fresh check over docker run", median(fresh.seconds) / median(plain), "at most", 0.1);
  },

  async scale() {
    const tenfold = workloadOf(data, folder, Array.from({ length: 10 }, () => samples).flat());
    const [few, many] = [await score("reused", all, place), await score("reused", tenfold, place)];

    rateOf(`tillgreen, reused, at ${(few.memory / 1e6).toFixed(0)} MB with Redis`, all, few);
    rateOf(`tillgreen, reused, at ${(many.memory / 1e6).toFixed(0)} MB with Redis`, tenfold, many);

    judge("the time for ten times the samples", many.seconds / few.seconds, "at most", 11);
    judge("the memory", many.memory / few.memory, "at most", 1.5);
  },

  async help() {
    const bare: number[] = [];
    const help: number[] = [];

    for (let round = 0; round < HELP_ROUNDS; round++) {
      bare.push((await succeed([process.execPath, "-e", "0"], { env })).seconds);
      help.push((await succeed([...TILLGREEN, "--help"], { env })).seconds);
    }

    print(`--help: ${(1000 * median(help)).toFixed(0)} ms; node -e 0: ${(1000 * median(bare)).toFixed(0)} ms`);
    judge("--help over a bare node", median(help) / median(bare), "at most", 3);
  },
};

try {
  const { Version } = await search.engine.version();
  print(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}, Docker ${Version}`);
  print(
    `Peers: ${Object.entries(peers.VERSIONS)
      .map((pair) => pair.join(" "))
      .join(", ")}`,
  );

  for (const part of PARTS) if (parts.length === 0 || parts.includes(part)) await measure[part]();
} finally {
  rmSync(folder, { recursive: true, force: true });
}
