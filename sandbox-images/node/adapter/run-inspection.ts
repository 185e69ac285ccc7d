// Says what test programs hold, or what is wrong with them, without running them: one line of JSON for each.

import { isBuiltin } from "node:module";
import { compileFunction } from "node:vm";
import { takeJob } from "./host.js";
import { Jest } from "./jest.js";
import { Modules } from "./modules.js";
import { FRAMEWORKS, isChecker, isInstalled, isSolution, isStandard } from "./names.js";
import { boundIn, readProgram, type TestProgram } from "./program.js";
import type { TestsJob } from "./test-run.js";

/** With the paths of its other files. */
type Suite = TestsJob & { paths: string[] };

/** Loaded when the first tests need it. */
let jest: Jest | undefined;

function inspect(suite: Suite): object {
  let helpers: Set<string>;
  let program: TestProgram;

  try {
    helpers = boundIn(suite.preamble);
  } catch (error) {
    return { problem: `need the code at the start of the prompt, which does not compile: ${describe(error)}` };
  }

  try {
    program = readProgram(suite.code, suite.language, false);
    compileFunction(`(async function () {${program.body}\n})`);
  } catch (error) {
    return { problem: `do not compile: ${describe(error)}` };
  }

  const problem = problemWith(program, suite, helpers);
  const has_runner = program.hasRunner || program.testFunctions.length > 0;

  return problem ? { problem } : { statements: program.statements, has_runner };
}

function problemWith(
  program: TestProgram,
  { module, entry_point, paths }: Suite,
  helpers: Set<string>,
): string | undefined {
  const isOwn = (name: string): boolean => paths.some((path) => `./${path}`.startsWith(name.replace(/\.js$/, "")));
  const isThere = (name: string): boolean =>
    isSolution(name, module) || isOwn(name) || isBuiltin(name) || FRAMEWORKS.includes(name) || isInstalled(name);

  const missing = program.required.find((name) => !isThere(name));
  const advice = `The solution is ./${module}, unless "module" says otherwise, and "files" and "packages" add others`;
  if (missing) return `import ${missing}, which the sandbox does not have. ${advice}`;

  const checker = program.free.find(
    (name) => isChecker(name) && !isStandard(name) && !helpers.has(name) && name !== entry_point,
  );
  if (checker)
    return `use ${checker}, which they neither define nor import. Use node:assert, or import it from a package`;

  const unknown =
    [...program.words].find((word) => /^to\w+Snapshot$/.test(word)) ??
    program.fromJest.find((path) => {
      const [name = "", member] = path.split(".");
      jest ??= new Jest(new Modules(() => undefined));

      return !(name in jest.globals) || (member !== undefined && !(member in jest.globals[name]));
    });
  if (unknown) return `use ${unknown}, which needs a whole project. Run them with a "command"`;

  if (program.used.has(entry_point) || program.modules.some((name) => isSolution(name, module) || isOwn(name)))
    return undefined;
  if (program.body.includes(`${module}.`)) return undefined;
  if (program.used.size === 0) return "are empty";

  return entry_point ? `never use the entry point, ${entry_point}` : `never import ./${module}`;
}

function describe(error: unknown): string {
  return String(error instanceof Error ? error.message : error).replace(/ \((\d+):\d+\)$/, ", on line $1 of that code");
}

const { suites }: { suites: Suite[] } = takeJob();

for (const suite of suites) process.stdout.write(`${JSON.stringify(inspect(suite))}\n`);
