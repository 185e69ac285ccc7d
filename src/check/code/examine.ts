import { z } from "zod";
import { moduleOf } from "../../draft/paths.js";
import { TillgreenError } from "../../errors.js";
import { showSize } from "../../input/quantity.js";
import { adapterProgram } from "../../languages/adapters/adapter.js";
import { adapterFor } from "../../languages/languages.js";
import { Limits } from "../../sandbox/limits.js";
import { type Ending, type Sandbox, SandboxFault } from "../../sandbox/sandbox.js";
import type { Examined, Placed } from "../kinds/kind.js";
import { INSPECTION_LIMITS, mapOnAllCores } from "../kinds/parts.js";
import { ReportReader } from "../streams.js";
import { planCode } from "./plan.js";
import { CodeSuite } from "./suite.js";

const Reading = z.union([
  z.object({ problem: z.string() }),
  z.object({ statements: z.array(z.string()), has_runner: z.boolean() }),
]);

/** A program that is too large could not be read at all. */
type Reading = z.infer<typeof Reading> | { problem: string; isTooLarge: true };

/** Tests that have a problem are run all the same, and then show it. */
const UNREADABLE = { reason: "its tests have a problem", tests: [], literal: false, classes: [], methods: null };

/** Compiles test programs in one container, and then plans each. */
export async function examinePrograms(
  sandbox: Sandbox,
  programs: readonly Placed<CodeSuite>[],
  signal?: AbortSignal,
): Promise<Examined<CodeSuite>[]> {
  const readings = await readPrograms(sandbox, programs, INSPECTION_LIMITS, signal);

  return mapOnAllCores(readings, async ([placed, reading]) =>
    "problem" in reading
      ? reading
      : { suite: { ...placed.suite, plan: await planCode(sandbox, placed, reading, signal) } },
  );
}

/** Plans one that was not examined ahead of its run, within its task's memory. */
export async function planLate(sandbox: Sandbox, placed: Placed<CodeSuite>, signal?: AbortSignal): Promise<CodeSuite> {
  const { task, suite } = placed;
  const limits = { ...task.limits, timeout: INSPECTION_LIMITS.timeout, output: INSPECTION_LIMITS.output };
  const reading = (await readPrograms(sandbox, [placed], limits, signal))[0]?.[1];

  if (reading && "isTooLarge" in reading)
    throw new TillgreenError(`The tests of ${JSON.stringify(task.id)} ${reading.problem}.`);
  if (!reading || "problem" in reading) return { ...suite, plan: { ...UNREADABLE, trust: suite.trust ?? "sealed" } };
  return { ...suite, plan: await planCode(sandbox, placed, reading, signal) };
}

async function readPrograms(
  sandbox: Sandbox,
  programs: readonly Placed<CodeSuite>[],
  limits: Limits,
  signal?: AbortSignal,
): Promise<[Placed<CodeSuite>, Reading][]> {
  const [first] = programs;
  if (!first) return [];

  const suites = programs.map(({ task, suite }) => ({
    code: suite.code,
    paths: suite.files?.map(({ path }) => path) ?? [],
    module: moduleOf(task),
    entry_point: task.entry_point,
    preamble: task.preamble,
    language: task.language,
  }));
  const readings: Reading[] = [];
  const reader = new ReportReader(Reading, limits.output, (reading) => readings.push(reading));

  const { limit } = await sandbox.execute(
    {
      image: first.containerSpec.image,
      limits,
      exposesTests: true,
      candidate: adapterProgram(adapterFor(first.task.language), "inspection", limits, { job: { suites } }),
      onOutput: (_role, channel, bytes) => channel === "stdout" && reader.add(bytes),
    },
    signal,
  );

  if (limit !== null && readings.length < programs.length) {
    if (programs.length === 1) return [[first, { problem: problemWithLimit(limit, limits), isTooLarge: true }]];

    // It may be their sum that is too much.
    const half = Math.ceil(programs.length / 2);
    const read = (some: readonly Placed<CodeSuite>[]): ReturnType<typeof readPrograms> =>
      readPrograms(sandbox, some, limits, signal);

    return [...(await read(programs.slice(0, half))), ...(await read(programs.slice(half)))];
  }

  return programs.map((placed, index) => {
    const reading = readings[index];
    if (!reading) throw new SandboxFault(`the tests of ${JSON.stringify(placed.task.id)} could not be compiled`);

    return [placed, reading];
  });
}

function problemWithLimit(limit: NonNullable<Ending["limit"]>, limits: Limits): string {
  const allowed = limit === "time" ? `${limits.timeout} s` : `${showSize(limits[limit])} of ${limit}`;

  return `cannot be compiled within ${allowed}. Give many inputs as "cases" or "stdio", and not as a program`;
}
