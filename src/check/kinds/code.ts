import { resolve } from "node:path";
import { mainPathOf, moduleOf } from "../../draft/paths.js";
import { unstored } from "../../draft/stored-files.js";
import { words } from "../../input/fields.js";
import { readText } from "../../input/text.js";
import { adapterFor, isScripting } from "../../languages/languages.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";
import { examinePrograms, planLate } from "../code/examine.js";
import { CodeSuite, TestsTrust } from "../code/suite.js";
import { tryCode } from "../code/two-witnesses.js";
import { typeErrorsIn } from "../code/types.js";
import type { Kind, SuiteReading, SuiteTrust } from "./kind.js";
import { assertLeavesRoom, files, importInstructions, problemWithRoom, readTestFiles, readUnder } from "./parts.js";

const keys = {
  code: words.optional().describe("A test program that uses the entry point. It fails by raising"),
  code_file: words.optional().describe("The path of such a program, from this file's folder"),
};

const trust = TestsTrust.optional().describe(
  "Whether code runs sealed from the solution, or shares its process. The default suits the tests",
);

/** A test program in the task's language. ../code/ has how one is planned and run. */
export const codeKind: Kind<CodeSuite> = {
  keys,
  suits: ({ language }) => isScripting(language),
  options: { files, trust },
  read(reading) {
    const suite = readProgram(reading);
    const { task } = reading;

    if (task.entry_point.includes(".")) throw reading.refuse('cannot call a method. Give its class as "entry_point"');
    // A test program can import what it needs.
    if (!suite.files?.length && !suite.code.includes(moduleOf(task).replace(/.*[./]/, "")))
      reading.assertHasEntryPoint();

    return suite;
  },
  needs: "adapter",
  instructions: importInstructions,
  trust: trustOf,
  // A program with no assertion is one test.
  total: ({ plan }) => plan && Math.max(1, plan.tests.length),
  problemWithSize: (suite, { limits, preamble }) =>
    problemWithRoom(
      roomFor(suite.files?.map(unstored)) + Buffer.byteLength(JSON.stringify([preamble, suite.code])),
      limits,
      "tests",
    ),
  examine: examinePrograms,
  latePlanner: (placed) => (placed.suite.plan ? undefined : (sandbox, signal) => planLate(sandbox, placed, signal)),
  warmStart(suite, { language, limits }) {
    const adapter = adapterFor(language);

    return trustOf(suite).trust === "shared"
      ? { candidate: adapter.command("shared", limits), exposesTests: true }
      : { candidate: adapter.command("candidate", limits), tests: adapter.command("tests", limits) };
  },
  async run(sandbox, trial, signal) {
    if (!trial.suite.plan) throw new TypeError("a test program was not planned");

    const mistyped = trial.suite.checks_types ? await typeErrorsIn(sandbox, trial, signal) : undefined;

    return mistyped ?? tryCode(sandbox, trial, trial.suite.plan, signal);
  },
};

export function readProgram(reading: SuiteReading): CodeSuite {
  const { task, folder } = reading;
  const written = reading.parse({ ...keys, trust });
  if (written.code === undefined && folder === undefined)
    throw reading.refuse('names a file. Send its text as "code"', "code_file");

  const stored = readTestFiles(reading);
  const code =
    written.code ?? readUnder(reading, ["code_file"], () => readText(resolve(folder ?? "", written.code_file ?? "")));

  if (code.trim() === "") throw reading.refuse("names an empty file", "code_file");
  assertLeavesRoom(reading, stored ?? [], [mainPathOf(task)]);

  return { kind: "code", code, files: stored, trust: written.trust };
}

function trustOf({ plan, trust: given }: CodeSuite): SuiteTrust {
  return plan ? { trust: plan.trust, reason: plan.reason } : { trust: given ?? "sealed", reason: "", isGuess: !given };
}
