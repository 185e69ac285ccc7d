// Says what is wrong with test programs, without running them: one line of JSON for each.

import { isBuiltin } from "node:module";
import { compileFunction } from "node:vm";
import { takeJob } from "./host.js";
import { isChecker, isSolution, isStandard, requireForTests } from "./names.js";
import { boundIn, readProgram, type TestProgram } from "./program.js";
import type { TestsJob } from "./test-run.js";

function problemWith({ code, language, entry_point, preamble }: TestsJob): string | null {
  let helpers: Set<string>;
  let program: TestProgram;

  try {
    helpers = boundIn(preamble);
  } catch (error) {
    return `need the code at the start of the prompt, which does not compile: ${describe(error)}`;
  }

  try {
    program = readProgram(code, language);
    compileFunction(`(async function () {${program.body}\n})`);
  } catch (error) {
    return `do not compile: ${describe(error)}`;
  }

  const missing = program.required.find((module) => !isSolution(module) && !isBuiltin(module) && !isInstalled(module));
  if (missing) return `import ${missing}, which the sandbox does not have (the solution's module is ./solution)`;

  const checker = program.free.find(
    (name) => isChecker(name) && !isStandard(name) && !helpers.has(name) && name !== entry_point,
  );
  if (checker)
    return `use ${checker}, which they neither define nor import. Use node:assert, or import it from a package`;

  if (program.used.has(entry_point) || program.modules.some(isSolution)) return null;
  return program.used.size === 0 ? "are empty" : `never use the entry point, ${entry_point}`;
}

function describe(error: unknown): string {
  return String(error instanceof Error ? error.message : error).replace(/ \((\d+):\d+\)$/, ", on line $1 of that code");
}

function isInstalled(module: string): boolean {
  try {
    return Boolean(requireForTests.resolve(module));
  } catch {
    return false;
  }
}

const { suites }: { suites: TestsJob[] } = takeJob();

for (const suite of suites) process.stdout.write(`${JSON.stringify(problemWith(suite))}\n`);
