import { pythonSettings } from "../../languages/adapters/python.js";
import { goSettings } from "../../languages/go.js";
import { Limits } from "../../sandbox/limits.js";
import type { Channel, Ending, Programs, SandboxFile } from "../../sandbox/sandbox.js";
import { describeExit, describeLimit } from "../feedback.js";
import { LIMIT_VERDICTS } from "../observation.js";
import { Verdict } from "../verdict.js";
import { REPORTS } from "./hooks.js";
import { type Decider, whyNotDecided } from "./must-pass.js";
import { type Reading, Results } from "./results.js";
import { Tally } from "./tally.js";

// The one checker of commands. A task's `command` and a working tree differ only in their files and their feedback.

export const DID_NOT_BUILD =
  /(^|"Output":")FAIL(\s|\\t).*\[(build|setup) failed\]|^error: could not compile |^\[ERROR\] COMPILATION ERROR|^> Compilation failed/m;

/** Runs a command somewhere, and passes on what it prints and the reports that it leaves. It throws as a sandbox does. */
export type CommandPlace = (
  onOutput: (channel: Channel, bytes: Buffer) => void,
  signal?: AbortSignal,
) => Promise<Ending>;

export interface CommandRun extends Reading {
  ending: Ending;
}

/** What a container is given to run a command. The `fixed` files are root's. */
export interface CommandProgram {
  argv: string[];
  env?: string[];
  fixed: SandboxFile[];
  files: SandboxFile[];
}

/** A container, in whose one folder the command runs as the candidate. */
export function containerPlace(
  execute: (programs: Programs, signal?: AbortSignal) => Promise<Ending>,
  limits: Limits,
  { argv, env = [], fixed, files }: CommandProgram,
): CommandPlace {
  return (onOutput, signal) =>
    execute(
      {
        exposesTests: true,
        fixed,
        candidate: { argv, env: [...pythonSettings(limits), ...goSettings(limits), ...env], files, reportBytes: 0 },
        collect: REPORTS,
        onOutput: (_role, channel, bytes) => onOutput(channel, bytes),
      },
      signal,
    );
}

export async function runTestCommand(
  place: CommandPlace,
  onPrinted: (bytes: Buffer) => void,
  signal?: AbortSignal,
): Promise<CommandRun> {
  const results = new Results();
  const ending = await place((channel, bytes) => {
    results.add(channel, bytes);
    if (channel !== "file") onPrinted(bytes);
  }, signal);

  return { ending, ...(await results.read()) };
}

/**
 * What a run of a command comes to, and a sentence that says why. `objection` may say why a success is still no pass.
 * With `deciders`, only those tests and the limits count.
 */
export function judgeCommand(
  { ending: { limit, candidate }, tally, isKnownRunner }: CommandRun,
  output: string,
  limits: Limits,
  objection: () => string | undefined,
  deciders?: readonly Decider[],
): { verdict: Verdict; headline: string } {
  if (limit) return { verdict: LIMIT_VERDICTS[limit], headline: describeLimit(limit, limits) };
  if (!candidate) return { verdict: "crashed", headline: "The command brought its sandbox down, twice." };

  const { total, counts } = tally;
  const ended = `The command ended ${describeExit(candidate)}.`;

  if (candidate.signal !== 0) return { verdict: "crashed", headline: ended };
  if (deciders && total > 0) {
    const why = whyNotDecided(deciders, tally) ?? objection();

    return why ? { verdict: "failed", headline: why } : { verdict: "passed", headline: "" };
  }

  if (counts.failed > 0)
    return {
      verdict: "failed",
      headline: `${counts.failed} of ${total} ${total === 1 ? "test" : "tests"} failed. ${ended}`,
    };
  if (candidate.code !== 0)
    return { verdict: DID_NOT_BUILD.test(output) ? "compile_error" : "failed", headline: ended };

  const problem = hollowSuccess(tally, isKnownRunner || deciders !== undefined) ?? objection();

  return problem ? { verdict: "failed", headline: problem } : { verdict: "passed", headline: "" };
}

/** Why a command that exited with 0 and failed no test has still not passed, if it has not. */
function hollowSuccess({ total, counts }: Tally, isKnownRunner: boolean): string | undefined {
  if (total > 0) return counts.passed === 0 ? "Every test was skipped." : undefined;

  return isKnownRunner ? "The command succeeded, but no test was run." : undefined;
}
