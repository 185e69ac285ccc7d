import { LONGEST_SHOWN } from "../../languages/adapters/adapter.js";
import { LANGUAGES, saysOutOfMemory } from "../../languages/languages.js";
import { withRoomForInput } from "../../sandbox/docker/restrictions.js";
import { NO_ENDING, type Ending, type Programs, type Sandbox, type SandboxFile } from "../../sandbox/sandbox.js";
import type { StdioCase, SuiteOf } from "../../task/task.js";
import { compile } from "../compile.js";
import { describeExit } from "../feedback.js";
import { LIMIT_VERDICTS, type Failure, type Observation, type Trial } from "../observation.js";
import { Tail } from "../streams.js";
import { lineDifference } from "../text-compare.js";
import type { Verdict } from "../verdict.js";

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
export async function tryStdio(
  sandbox: Sandbox,
  trial: Trial<SuiteOf<"stdio">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const { task, suite, draft, containerSpec } = trial;
  seen.results = suite.cases.map((_, index) => ({ name: `case ${index + 1}`, verdict: "skipped" }));

  const source = { ...containerSpec, language: task.language, files: draft.files, env: [ON_A_JUDGE] };
  const compiled = await compile(sandbox, source, signal);
  if ("errors" in compiled) {
    seen.loadProblem = { type: "compile_error", text: compiled.errors };
    return NO_ENDING;
  }

  const largest = suite.cases.reduce((most, { input }) => Math.max(most, Buffer.byteLength(input)), 0);

  return sandbox.withContainer(
    withRoomForInput(containerSpec, largest),
    (execute) => runCases(execute, trial, compiled.files, seen),
    signal,
  );
}

/** Returns the ending that decides the verdict, with the time of the slowest case and the memory of the largest. */
async function runCases(
  execute: Execute,
  { task, suite }: Trial<SuiteOf<"stdio">>,
  files: [SandboxFile, ...SandboxFile[]],
  seen: Observation,
): Promise<Ending> {
  const command = LANGUAGES[task.language].command(files[0].path, task.limits, [ON_A_JUDGE]);
  let deciding: Ending | undefined;
  let [seconds, memory] = [0, 0];
  let out_of_processes = false;

  for (const [index, item] of suite.cases.entries()) {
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
async function isMalformed(
  execute: Execute,
  language: Trial["task"]["language"],
  main: string,
  seen: Observation,
): Promise<boolean> {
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
  tolerance: number,
): { verdict: Verdict; failure?: Failure } {
  const { limit, candidate } = ending;
  if (limit) return { verdict: LIMIT_VERDICTS[limit], failure: { error: `it reached the ${limit} limit` } };

  const compared = { printed: quote(printed), wanted: quote(item.output) };

  if (candidate?.code !== 0) {
    const error = candidate ? `it ended ${describeExit(candidate)}` : "it ended early";
    return { verdict: candidate?.signal === 0 ? "failed" : "crashed", failure: { ...compared, error } };
  }

  const difference = lineDifference(printed, item.output, tolerance);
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
