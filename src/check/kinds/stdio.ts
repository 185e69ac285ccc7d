import { createHash } from "node:crypto";
import { z } from "zod";
import { Assignment } from "../../draft/assignment.js";
import { mainPathOf } from "../../draft/paths.js";
import type { BlobSource } from "../../input/blob.js";
import { showSize } from "../../input/quantity.js";
import { LANGUAGES, specOfProgram } from "../../languages/languages.js";
import { CheckerFailed, type Sandbox } from "../../sandbox/sandbox.js";
import { countOf, eachCase, sizesOf } from "../case-list.js";
import { withChecker } from "../stdio/checker.js";
import { OPTIONS, readStdio, writtenCase } from "../stdio/read.js";
import { startOf, tryStdio } from "../stdio/run.js";
import { sizeOf, StdioCase, type StdioSuite } from "../stdio/suite.js";
import { textDifference } from "../text-compare.js";
import type { Examined, Kind, Placed } from "./kind.js";
import { mapOnAllCores, VALUES_STAY_OUTSIDE } from "./parts.js";

/** A whole program, started once for each input. ../stdio/ has how such tests are read and run. */
export const stdioKind: Kind<StdioSuite> = {
  keys: { stdio: z.array(writtenCase).min(1).describe("A program's input and output, in any language") },
  options: OPTIONS,
  read: readStdio,
  needs: "toolchain",
  needsExamining: ({ checker }) => checker !== undefined,
  helperSpecs: ({ checker }) => (checker ? [specOfProgram(checker.language)] : []),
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
  examine: (sandbox, suites, signal) => mapOnAllCores(suites, (placed) => examineChecker(sandbox, placed, signal)),
  contradictions,
  warmStart: (suite, task) => ({
    candidate: startOf(task, suite, { path: mainPathOf(task) }).command,
    startsMany: true,
  }),
  run: tryStdio,
};

/** Builds a checker, and sees that it comes to a decision on the first expected output. An answer need not be a right output. */
async function examineChecker(
  sandbox: Sandbox,
  { suite, helpers }: Placed<StdioSuite>,
  signal?: AbortSignal,
): Promise<Examined<StdioSuite>> {
  const { checker, cases } = suite;
  if (!checker) return { suite };

  const first = Array.isArray(cases) ? cases.find(({ output }) => output !== "") : undefined;

  try {
    await sandbox.schedule(
      () =>
        withChecker(
          sandbox,
          { checker, helpers },
          async (judge) => first && judge(first, Buffer.from(first.output)),
          signal,
        ),
      signal,
    );

    return { suite };
  } catch (error) {
    if (!(error instanceof CheckerFailed)) throw error;

    return { problem: `cannot be judged, since ${error.message}` };
  }
}

async function contradictions(
  _task: Assignment,
  suites: readonly [string, StdioSuite][],
  source: BlobSource,
): Promise<string[]> {
  const first = new Map<string, { place: string; output: string; allowed: number }>();
  const found: string[] = [];

  for (const [name, suite] of suites.filter(([, { checker }]) => !checker)) {
    const { cases, tolerance: allowed } = suite;
    let index = 0;

    for await (const { input, output } of eachCase(cases, StdioCase, source)) {
      const place = `${name}.stdio[${index++}]`;
      const key = createHash("sha256").update(input).digest("base64");
      const rival = first.get(key);

      if (!rival) first.set(key, { place, output, allowed });
      else if (textDifference(output, rival.output, { ...suite, tolerance: allowed + rival.allowed })) {
        found.push(`${rival.place} and ${place} want different output for the same input`);
      }
    }
  }

  return found;
}
