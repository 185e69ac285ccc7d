import { createHash } from "node:crypto";
import { z } from "zod";
import { Assignment } from "../../draft/assignment.js";
import { fields, taking } from "../../input/fields.js";
import { showSize } from "../../input/quantity.js";
import { Float } from "../../input/value.js";
import { LONGEST_SHOWN } from "../../languages/adapters/adapter.js";
import { Language, LANGUAGES, saysOutOfMemory } from "../../languages/languages.js";
import { withRoomForInput } from "../../sandbox/docker/restrictions.js";
import { type Ending, NO_ENDING, type Programs, type Sandbox, type SandboxFile } from "../../sandbox/sandbox.js";
import { caseList, type CaseSource, countOf, eachCase, sizesOf } from "../case-list.js";
import { compile } from "../compile.js";
import { describeExit } from "../feedback.js";
import { type Failure, LIMIT_VERDICTS, Observation } from "../observation.js";
import { Tail } from "../streams.js";
import { lineDifference } from "../text-compare.js";
import type { Verdict } from "../verdict.js";
import type { Kind, Trial } from "./kind.js";
import { tolerance, VALUES_STAY_OUTSIDE } from "./parts.js";

export const StdioCase = z.object({ input: z.string(), output: z.string() });

type StdioCase = z.infer<typeof StdioCase>;

export const StdioSuite = z.object({ kind: z.literal("stdio"), cases: caseList(StdioCase), tolerance: z.number() });
type StdioSuite = z.infer<typeof StdioSuite>;

/** A file's numbers arrive as they were written. A library caller's float has no one spelling. */
const stream = taking({ type: ["string", "number", "boolean", "null"] }).transform((given, context) => {
  if (given instanceof Float && given.text !== undefined) return given.text;
  if (typeof given === "string" || typeof given === "bigint" || typeof given === "boolean" || given === null)
    return String(given);
  if (typeof given === "number" && Number.isSafeInteger(given)) return String(given);

  context.addIssue({
    code: "custom",
    message: given === undefined ? "is missing" : 'must be text. Put it in quotes, such as "1.50"',
  });

  return z.NEVER;
});

const writtenCase = fields(
  { input: stream.default("").describe("What the program reads"), output: stream.describe("What it must print") },
  "must be { input: ..., output: ... }",
);

/** A whole program, started once for each input. */
export const stdioKind: Kind<StdioSuite> = {
  keys: { stdio: z.array(writtenCase).min(1).describe("A program's input and output, in any language") },
  options: { tolerance },
  read: async (reading) => ({
    kind: "stdio",
    cases: await reading.cases("stdio", writtenCase, sizeOf),
    ...reading.parse({ tolerance }),
  }),
  needs: "toolchain",
  instructions: ({ language }) =>
    [
      "It is a whole program. It reads standard input, and prints the answer and nothing else.",
      LANGUAGES[language].programRule,
    ]
      .filter(Boolean)
      .join(" "),
  trust: () => VALUES_STAY_OUTSIDE,
  total: ({ cases }) => countOf(cases),
  problemWithSize: ({ cases }, { limits }) =>
    sizesOf(cases, sizeOf).largest_output > limits.output
      ? `expect more output than the limit of ${showSize(limits.output)}, so raise limits.output`
      : undefined,
  contradictions,
  async run(sandbox, trial, signal) {
    const seen = new Observation();

    return { seen, ending: await tryStdio(sandbox, trial, seen, signal) };
  },
};

function sizeOf({ input, output }: StdioCase): { input: number; output: number } {
  return { input: Buffer.byteLength(input), output: Buffer.byteLength(output.trimEnd()) };
}

const ERRORS_KEPT = 4096;

/** Contest programs look for this, and read a local file without it. */
const ON_A_JUDGE = "ONLINE_JUDGE=true";

type Execute = (programs: Programs) => Promise<Ending>;

/** Keeps as much of what a program prints as could still be right. */
class Answer {
  private readonly pieces: Buffer[] = [];
  private room: number;
  private isTooLong = false;

  constructor({ output }: StdioCase) {
    // Right output can be longer than the expected one, by white space and by digits within a tolerance.
    this.room = 2 ** 20 + 32 * output.length;
  }

  add(bytes: Buffer): void {
    if (this.room > 0) this.pieces.push(bytes);
    else this.isTooLong ||= bytes.toString("latin1").trim() !== "";

    this.room -= bytes.length;
  }

  get text(): string {
    return Buffer.concat(this.pieces).toString() + (this.isTooLong ? "[... cut ...]" : "");
  }
}

/** Compiles once, then starts the program for each case. Only the inputs enter the container. */
async function tryStdio(
  sandbox: Sandbox,
  trial: Trial<StdioSuite>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const { task, suite, draft, containerSpec } = trial;
  const { count, largest_input } = sizesOf(suite.cases, sizeOf);
  seen.results = Array.from({ length: count }, (_, index) => ({ name: `case ${index + 1}`, verdict: "skipped" }));

  const source = { ...containerSpec, language: task.language, files: draft.files, env: [ON_A_JUDGE] };
  const compiled = await compile(sandbox, source, signal);
  if ("errors" in compiled) {
    seen.loadProblem = { type: "compile_error", text: compiled.errors };
    return NO_ENDING;
  }

  return sandbox.withContainer(
    withRoomForInput(containerSpec, largest_input),
    (execute) => runCases(execute, trial, compiled.files, seen),
    signal,
  );
}

/** Returns the ending that decides the verdict, with the time of the slowest case and the memory of the largest. */
async function runCases(
  execute: Execute,
  { task, suite, source }: Trial<StdioSuite>,
  files: [SandboxFile, ...SandboxFile[]],
  seen: Observation,
): Promise<Ending> {
  const command = LANGUAGES[task.language].command(files[0].path, task.limits, [ON_A_JUDGE]);
  let deciding: Ending | undefined;
  let [seconds, memory] = [0, 0];
  let out_of_processes = false;

  let index = -1;

  for await (const item of eachCase(suite.cases, StdioCase, source)) {
    index += 1;
    const output = new Answer(item);
    const errors = new Tail(ERRORS_KEPT);

    const ending = await execute({
      candidate: { ...command, files: index === 0 ? files : [], reportBytes: 0 },
      input: Buffer.from(item.input),
      onOutput: (_role, channel, bytes) => (channel === "stdout" ? output : errors).add(bytes),
    });
    [seconds, memory] = [Math.max(seconds, ending.seconds), Math.max(memory, ending.memory)];

    out_of_processes ||= ending.out_of_processes;

    const hasErred = !ending.limit && ending.candidate?.code !== 0;
    if (hasErred && saysOutOfMemory(task.language, errors.text)) ending.limit = "memory";
    if (hasErred && !ending.limit && index === 0 && (await isMalformed(execute, task.language, files[0].path, seen))) {
      return ending;
    }

    const name = `case ${index + 1}`;
    const { verdict, failure } = judge(item, ending, output.text, suite.tolerance);
    seen.results[index] = { name, verdict };

    if (failure) seen.fail({ test: name, input: quote(item.input), ...failure, traceback: errors.text });
    else seen.passed += 1;

    if (ending.limit || deciding?.candidate?.signal === 0 || !deciding) deciding = ending;

    // After a limit the other cases would only take as long again.
    if (ending.limit) break;
  }

  seen.progress = deciding?.candidate?.signal === 0 ? "finished" : "unfinished";
  return { ...(deciding ?? NO_ENDING), seconds, memory, out_of_processes };
}

/** Asked only after a failure, which spares a right program the time. */
async function isMalformed(execute: Execute, language: Language, main: string, seen: Observation): Promise<boolean> {
  const argv = LANGUAGES[language].syntaxCheck?.(main);
  if (!argv) return false;

  const messages = new Tail(ERRORS_KEPT);
  const { candidate, limit } = await execute({
    candidate: { argv, env: [], files: [], reportBytes: 0 },
    onOutput: (_role, _channel, bytes) => messages.add(bytes),
  });

  // After a limit here, the container may be gone.
  if (limit || candidate?.code === 1) seen.loadProblem = { type: "compile_error", text: messages.text };
  return seen.loadProblem !== undefined;
}

function judge(
  item: StdioCase,
  ending: Ending,
  printed: string,
  allowed: number,
): { verdict: Verdict; failure?: Failure } {
  const { limit, candidate } = ending;
  if (limit) return { verdict: LIMIT_VERDICTS[limit], failure: { error: `it reached the ${limit} limit` } };

  const compared = { printed: quote(printed), wanted: quote(item.output) };

  if (candidate?.code !== 0) {
    const error = candidate ? `it ended ${describeExit(candidate)}` : "it ended early";
    return { verdict: candidate?.signal === 0 ? "failed" : "crashed", failure: { ...compared, error } };
  }

  const difference = lineDifference(printed, item.output, allowed);
  if (!difference) return { verdict: "passed" };

  const [got, wanted] = [difference.got, difference.wanted].map((line) =>
    line === undefined ? "nothing" : quote(line),
  );
  const isShort = compared.printed.length + compared.wanted.length < 80;

  return {
    verdict: "failed",
    failure: isShort
      ? compared
      : { ...compared, difference: `on line ${difference.line}: got ${got}, expected ${wanted}` },
  };
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, LONGEST_SHOWN)) + (text.length > LONGEST_SHOWN ? "[... cut ...]" : "");
}

async function contradictions(
  _task: Assignment,
  suites: readonly [string, StdioSuite][],
  source: CaseSource,
): Promise<string[]> {
  const first = new Map<string, { place: string; output: string; allowed: number }>();
  const found: string[] = [];

  for (const [name, { cases, tolerance: allowed }] of suites) {
    let index = 0;

    for await (const { input, output } of eachCase(cases, StdioCase, source)) {
      const place = `${name}.stdio[${index++}]`;
      const key = createHash("sha256").update(input).digest("base64");
      const rival = first.get(key);

      if (!rival) first.set(key, { place, output, allowed });
      else if (lineDifference(output, rival.output, allowed + rival.allowed)) {
        found.push(`${rival.place} and ${place} want different output for the same input`);
      }
    }
  }

  return found;
}
