import { z } from "zod";
import { readDraft } from "../../draft/draft.js";
import { moduleOf } from "../../draft/paths.js";
import { adapterProgram } from "../../languages/adapters/adapter.js";
import { adapterFor } from "../../languages/languages.js";
import { Limits } from "../../sandbox/limits.js";
import { type Sandbox, SandboxFault, TestsTooLarge } from "../../sandbox/sandbox.js";
import type { Examined, Placed } from "../kinds/kind.js";
import { INSPECTION_LIMITS, mapOnAllCores } from "../kinds/parts.js";
import { verdictOn } from "../observation.js";
import { ReportReader } from "../streams.js";
import { planCode } from "./plan.js";
import { CodeSuite } from "./suite.js";
import { runShared } from "./witness.js";

const Reading = z.union([
  z.object({ problem: z.string(), missing: z.string().optional() }),
  z.object({ statements: z.array(z.string()), has_runner: z.boolean() }),
]);

type Reading = z.infer<typeof Reading>;

/** The plan for tests that could not be inspected. They are run anyway, so that the run reports their problem. */
const UNREADABLE = { reason: "its tests have a problem", tests: [], literal: false, classes: [], methods: null };

/** Compiles test programs in one container, and then plans each. */
export async function examinePrograms(
  sandbox: Sandbox,
  programs: readonly Placed<CodeSuite>[],
  signal?: AbortSignal,
): Promise<Examined<CodeSuite>[]> {
  // A program that a dataset's reader wrote comes with its plan.
  const unplanned = programs.filter(({ suite }) => !suite.plan);
  const readings = new Map(await readPrograms(sandbox, unplanned, INSPECTION_LIMITS, signal));

  return mapOnAllCores(programs, async (placed) => {
    const reading = readings.get(placed);
    if (!reading || "problem" in reading) return reading ?? { suite: placed.suite };

    const problem = placed.suite.may_need_network && (await problemWithoutNetwork(sandbox, placed, signal));

    return problem
      ? { problem }
      : { suite: { ...placed.suite, plan: await planCode(sandbox, placed, reading, signal) } };
  });
}

async function problemWithoutNetwork(
  sandbox: Sandbox,
  { task, suite, containerSpec }: Placed<CodeSuite>,
  signal?: AbortSignal,
): Promise<string | undefined> {
  if (task.reference === undefined) return undefined;

  const reference = readDraft(task, task.reference, false);
  const witnessed = await sandbox.schedule(
    () => sandbox.withContainer(containerSpec, (execute) => runShared({ execute, task, suite }, reference), signal),
    signal,
  );

  return verdictOn(witnessed) === "failed"
    ? "fail their own reference here, where there is no network and no downloaded data"
    : undefined;
}

/** Plans a test program that was not examined ahead of its run, within its task's memory. */
export async function planLate(sandbox: Sandbox, placed: Placed<CodeSuite>, signal?: AbortSignal): Promise<CodeSuite> {
  const { task, suite } = placed;
  const limits = { ...task.limits, timeout: INSPECTION_LIMITS.timeout, output: INSPECTION_LIMITS.output };
  const reading = (await readPrograms(sandbox, [placed], limits, signal))[0]?.[1];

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
    test_class: suite.test_class,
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

  return programs.map((placed, index) => {
    const reading = readings[index];
    if (reading) return [placed, reading];

    const problem = `the tests of ${JSON.stringify(placed.task.id)} could not be compiled`;
    if (limit === null) throw new SandboxFault(problem);

    throw new TestsTooLarge(`${problem} within the limit on ${limit}. Raise it, or give their inputs as "cases"`);
  });
}
