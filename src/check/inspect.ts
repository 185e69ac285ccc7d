import { z } from "zod";
import { moduleOf } from "../draft/paths.js";
import { unstored } from "../draft/stored-files.js";
import { showSize } from "../input/quantity.js";
import { adapterProgram } from "../languages/adapters/adapter.js";
import { adapterFor, LANGUAGES } from "../languages/languages.js";
import { SuiteName } from "../loop/history.js";
import { diskSpace, roomFor } from "../sandbox/docker/restrictions.js";
import { DEFAULT_LIMITS, type Limits } from "../sandbox/limits.js";
import { SandboxFault, type Sandbox } from "../sandbox/sandbox.js";
import type { Suite, Task } from "../task/task.js";
import type { Outline } from "./code/plan.js";
import { ReportReader } from "./streams.js";

/** Tests that no candidate could pass. `problem` completes "the tests ...". */
export interface BadSuite<Owner extends Task> {
  task: Owner;
  suite: SuiteName;
  problem: string;
}

interface Placed<Owner extends Task> {
  task: Owner;
  name: SuiteName;
  suite: Suite;
}

const Reading = z.union([
  z.object({ problem: z.string() }),
  z.object({ statements: z.array(z.string()), has_runner: z.boolean() }),
]);
type Reading = z.infer<typeof Reading>;

const BATCH_BYTES = 8 * 1024 * 1024;
const LIMITS = { ...DEFAULT_LIMITS, timeout: 300, memory: 2048 * 1024 * 1024, output: 64 * 1024 * 1024 };

/** What is left for the draft, and for what goes with the tests into their file. */
const SPARE_BYTES = 128 * 1024;

/** Examines the tests of tasks that share an image, and runs none. It throws as the sandbox does. */
export async function inspectTests<Owner extends Task>(
  sandbox: Sandbox,
  image: string,
  tasks: readonly Owner[],
  signal?: AbortSignal,
): Promise<{ bad: BadSuite<Owner>[]; outlines: Map<Suite, Outline> }> {
  const all = tasks.flatMap((task) =>
    SuiteName.options.flatMap((name) => (task[name] ? [{ task, name, suite: task[name] }] : [])),
  );
  const problems = new Map(all.map((placed) => [placed, problemWithSize(placed)]));

  const programs = all.filter((placed) => placed.suite.kind === "code" && !problems.get(placed));
  const outlines = new Map<Suite, Outline>();

  for (const batch of batchesOf(programs)) {
    for (const [index, found] of (await readPrograms(sandbox, { image, limits: LIMITS }, batch, signal)).entries()) {
      const placed = batch[index] ?? batch[0];

      if ("problem" in found) problems.set(placed, found.problem);
      else outlines.set(placed.suite, found);
    }
  }

  const missing = await missingTools(sandbox, image, [...new Set(all.flatMap(toolOf))], signal);
  for (const placed of all) {
    const tool = toolOf(placed).find((name) => missing.has(name));
    const { image: own, language } = placed.task;
    const remedy = 'Set "language", "packages" or "image"';

    if (tool)
      problems.set(placed, `run ${tool}, which ${own ?? `the ${LANGUAGES[language].title} image`} lacks. ${remedy}`);
  }

  const bad = [...problems].flatMap(([{ task, name }, problem]) => (problem ? [{ task, suite: name, problem }] : []));
  return { bad, outlines };
}

/** Of one test program, within its task's memory. Undefined if it has a problem. */
export async function outlineOf(
  sandbox: Sandbox,
  image: string,
  task: Task,
  suite: Suite,
  signal?: AbortSignal,
): Promise<Outline | undefined> {
  const limits = { ...task.limits, timeout: LIMITS.timeout, output: LIMITS.output };
  const [found] = await readPrograms(sandbox, { image, limits }, [{ task, name: "tests", suite }], signal);

  return found && !("problem" in found) ? found : undefined;
}

/** That the tests do not fit within the limits must not be held against a candidate. */
function problemWithSize({ task: { limits, preamble }, suite }: Placed<Task>): string | undefined {
  if (suite.kind === "stdio") {
    return suite.cases.some(({ output }) => Buffer.byteLength(output.trimEnd()) > limits.output)
      ? `expect more output than the limit of ${showSize(limits.output)}, which should be raised`
      : undefined;
  }

  const bytes =
    suite.kind === "command"
      ? roomFor(suite.files.map(unstored))
      : roomFor(suite.kind === "code" ? suite.files?.map(unstored) : []) +
        Buffer.byteLength(
          JSON.stringify([preamble, suite.kind === "code" ? suite.code : suite.cases.map(({ args }) => args)]),
        );

  return bytes + SPARE_BYTES > diskSpace(limits)[suite.kind === "code" ? "tests" : "candidate"]
    ? `are too large for a memory limit of ${showSize(limits.memory)}, which should be raised`
    : undefined;
}

/** Compiles test programs, many to a container. */
async function readPrograms(
  sandbox: Sandbox,
  { image, limits }: { image: string; limits: Limits },
  batch: readonly [Placed<Task>, ...Placed<Task>[]],
  signal?: AbortSignal,
): Promise<Reading[]> {
  const suites = batch.map(({ task, suite }) => ({
    ...(suite.kind === "code" && { code: suite.code, paths: suite.files?.map(({ path }) => path) ?? [] }),
    module: moduleOf(task),
    entry_point: task.entry_point,
    preamble: task.preamble,
    language: task.language,
  }));

  const readings: Reading[] = [];
  const reader = new ReportReader(Reading, limits.output, (reading) => readings.push(reading));

  await sandbox.execute(
    {
      image,
      limits,
      exposesTests: true,
      candidate: adapterProgram(adapterFor(batch[0].task.language), "inspection", limits, { job: { suites } }),
      onOutput: (_role, channel, bytes) => channel === "stdout" && reader.add(bytes),
    },
    signal,
  );

  const stuck = batch[readings.length];
  if (stuck) throw new SandboxFault(`the tests of ${JSON.stringify(stuck.task.id)} could not be compiled`);

  return readings;
}

function* batchesOf<Item extends Placed<Task>>(programs: readonly Item[]): Generator<[Item, ...Item[]]> {
  let batch: [Item, ...Item[]] | undefined;
  let bytes = 0;

  for (const placed of programs) {
    if (batch) batch.push(placed);
    else batch = [placed];

    bytes += placed.task.preamble.length + (placed.suite.kind === "code" ? placed.suite.code.length : 0);
    if (bytes >= BATCH_BYTES) {
      yield batch;
      [batch, bytes] = [undefined, 0];
    }
  }

  if (batch) yield batch;
}

/** The program that a command starts with, if it is one that the shell would look for on PATH. */
function toolOf({ suite }: Placed<Task>): string[] {
  return suite.kind === "command"
    ? (/^\s*(?:npx +)?([a-z][\w.+-]*)(?:\s+(?![\s(])|\s*$)/i.exec(suite.command)?.slice(1) ?? [])
    : [];
}

async function missingTools(
  sandbox: Sandbox,
  image: string,
  tools: string[],
  signal?: AbortSignal,
): Promise<Set<string>> {
  if (tools.length === 0) return new Set();

  const script = 'for tool; do command -v "$tool" >/dev/null || echo "$tool"; done';
  let printed = "";

  await sandbox.execute(
    {
      image,
      limits: LIMITS,
      candidate: { argv: ["sh", "-c", script, "sh", ...tools], env: [], files: [], reportBytes: 0 },
      onOutput: (_role, _channel, bytes) => void (printed += bytes.toString()),
    },
    signal,
  );

  return new Set(printed.split("\n"));
}
