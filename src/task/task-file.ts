import { z } from "zod";
import { mainPathOf, moduleOf, problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { fieldIn, fields, id, parseFields, words } from "../input/fields.js";
import type { FileRecord, Path } from "../input/file-record.js";
import { asJavaScriptHasIt, javaScriptTagIn } from "../input/value.js";
import { isScripting, languageOfFile, LANGUAGES, writtenLanguage, type Language } from "../languages/languages.js";
import { imageName, problemWithPackages } from "../sandbox/image-spec.js";
import { DEFAULT_LIMITS, withLimits, writtenLimits } from "../sandbox/limits.js";
import { specOf } from "./image-spec.js";
import { writtenResearch } from "./research.js";
import { writtenRubric } from "./rubric.js";
import { NAME, textsByPath, writtenSuite } from "./suite-file.js";
import { ANSWER_FILE, callsEntryPoint, RUN_CODE, suitesOf, type Case, type Suite, type Task } from "./task.js";

/** A runner may start a process with a dozen threads for each file of tests. */
const COMMAND_LIMITS = { ...DEFAULT_LIMITS, pids: 256 };

const LANGUAGES_BY_TOOL: [RegExp, Language][] = [
  [/\b(pytest|python3?)\b/, "python"],
  [/\b(node|npm|npx)\b/, "javascript"],
  [/\bgo (test|run|build)\b/, "go"],
  [/\b(cargo|rustc)\b/, "rust"],
  [/\bjavac?\b/, "java"],
  [/\bg\+\+/, "cpp"],
];

export const entryPoint = z.string().regex(NAME, "must be the name of a function or class");

function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.preprocess((given) => (typeof given === "string" ? [given] : given), z.array(item));
}

/** A task in tillgreen's own format, whose paths start from `folder`, if it may have any. */
// oxlint-disable-next-line typescript/explicit-function-return-type -- the schema is the one source of its type
export function writtenTask(folder: string | undefined) {
  const suite = writtenSuite(folder);

  return fields({
    $schema: z.string().optional(),
    id: id.optional(),
    prompt: words,
    language: writtenLanguage.optional(),
    entry_point: entryPoint.optional(),
    module: words.transform((name) => name.trim().replace(/^\.\/|\.(py|[cm]?[jt]s)$/g, "")).optional(),
    tests: suite.optional(),
    holdout: suite.optional(),
    reference: z.union([words, textsByPath], "must be a solution's text, or map each path to its text").optional(),
    limits: fields(writtenLimits).optional(),
    image: imageName.optional(),
    packages: listOf(words).optional(),
    writes: listOf(words.transform((path) => path.replace(/^\.\//, ""))).optional(),
    rubric: writtenRubric.optional(),
    system: fields(
      { generator: words.optional(), critic: words.optional(), judge: words.optional() },
      "must say whose prompt it is, such as { generator: You write terse Python. }",
    ).optional(),
    research: writtenResearch.optional(),
    tools: listOf(z.literal(RUN_CODE, `must be ${RUN_CODE}. Other tools are passed to the library`)).optional(),
  });
}

export function taskReader(folder: string | undefined): (record: FileRecord, defaultId: string | undefined) => Task {
  const schema = writtenTask(folder);
  const schemaWithId = schema.extend({ id });

  return (record, defaultId) => {
    const written = parseFields(defaultId === undefined ? schemaWithId : schema, record.exact(), fieldIn(record));

    const needless = written.tests ? undefined : (["holdout", "writes"] as const).find((key) => written[key]);
    if (needless) throw new TillgreenError(`${fieldIn(record)([needless])}: needs "tests" beside it. Add them.`);

    const command = suitesOf(written).find((given) => given.kind === "command")?.command;
    const language = written.language ?? likelyLanguage(written.writes ?? [], command ?? "");

    const task: Task = {
      id: written.id ?? defaultId ?? "",
      prompt: written.prompt,
      language,
      entry_point: written.entry_point ?? "",
      module: written.module,
      prompt_is_code: false,
      preamble: "",
      tests: written.tests && inLanguage(written.tests, language),
      holdout: written.holdout && inLanguage(written.holdout, language),
      rubric: written.rubric,
      reference: written.reference,
      limits: withLimits(command === undefined ? DEFAULT_LIMITS : COMMAND_LIMITS, written.limits),
      writes: written.writes ?? usualWrites(written.tests, command, { language, module: written.module }),
      image: written.image,
      packages: written.packages,
      system: written.system,
      research: written.research,
      tools: written.tools,
    };

    const [path, problem] = misfitIn(task) ?? [];
    if (path) throw new TillgreenError(`${fieldIn(record)(path)}: ${problem}.`);

    return task;
  };
}

function usualWrites(
  tests: Suite | undefined,
  command: string | undefined,
  task: Pick<Task, "language" | "module">,
): string[] | undefined {
  if (!tests) return [ANSWER_FILE];

  return command === undefined ? undefined : [mainPathOf(task)];
}

function likelyLanguage(writes: readonly string[], command: string): Language {
  return (
    writes.map(languageOfFile).find(Boolean) ?? LANGUAGES_BY_TOOL.find(([tool]) => tool.test(command))?.[1] ?? "python"
  );
}

function inLanguage(suite: Suite, language: Language): Suite {
  if (suite.kind !== "cases" || !isScripting(language) || language === "python") return suite;

  const cases = suite.cases.map((item): Case => {
    const args = item.args.map(asJavaScriptHasIt);
    return "raises" in item ? { args, raises: item.raises } : { args, returns: asJavaScriptHasIt(item.returns) };
  });

  return { ...suite, cases };
}

/** A key that does not go with the others, and why. */
function misfitIn(task: Task): [Path, string] | undefined {
  const { writes } = task;

  for (const name of ["tests", "holdout"] as const) {
    const problem = task[name] && problemWithSuite(task, task[name]);
    if (problem) return [[name], problem];
  }

  // A test program can import what it needs.
  const needsEntryPoint = (suite: Suite): boolean =>
    suite.kind === "cases" ||
    (suite.kind === "code" && !suite.files?.length && !suite.code.includes(moduleOf(task).replace(/.*[./]/, "")));
  if (task.entry_point === "" && suitesOf(task).some(needsEntryPoint)) return [["entry_point"], "is missing"];

  const badModule = task.module !== undefined && problemWithModule(task, task.module);
  if (badModule) return [["module"], badModule];

  const badPackages = problemWithPackages(specOf(task));
  if (badPackages) return [["packages"], badPackages];

  if (writes?.length === 0) return [["writes"], "is empty. List the files that a draft may write"];

  const [badPath] = (writes ?? []).flatMap((entry) => problemWithPaths([entry.replace(/\/$/, "")]) ?? []);
  if (badPath) return [["writes"], `${JSON.stringify(badPath.path)} ${badPath.problem}`];

  const excluding = writes?.find((entry) => entry.startsWith("!"));
  return excluding ? [["writes"], `${JSON.stringify(excluding)} excludes. List only what is allowed`] : undefined;
}

function problemWithModule(task: Task, module: string): string | undefined {
  if (!isScripting(task.language)) return `is for Python, JavaScript and TypeScript. Name the file in "writes"`;

  const isName =
    task.language === "python" ? module.split(".").every((part) => NAME.test(part)) : /^[\w@$][\w./@$-]*$/.test(module);
  return isName && !problemWithPaths([mainPathOf(task)])
    ? undefined
    : "must be the name under which the tests import the solution, such as two_fer";
}

function problemWithSuite(task: Task, suite: Suite): string | undefined {
  const { language, writes } = task;

  if (callsEntryPoint(suite) && !isScripting(language)) {
    return `"${suite.kind}" needs Python, JavaScript or TypeScript. Test ${LANGUAGES[language].title} with "stdio" or "command"`;
  }

  if (suite.kind === "command") {
    const isTaken = writes?.length && writes.every((entry) => suite.files.some(({ path }) => path === entry));
    return isTaken
      ? `its files include ${writes.join(", ")}, and tests win over a draft, so no draft would count. Take that out`
      : undefined;
  }

  if (suite.kind === "code" && suite.files?.some(({ path }) => path === mainPathOf(task))) {
    return `its files include ${mainPathOf(task)}, and tests win over a draft, so no draft would count. Take that out`;
  }

  if (languageOfFile(mainPathOf(task)) !== language) {
    return `"${suite.kind}" runs a ${LANGUAGES[language].title} file, and "writes" starts with none`;
  }

  const values = suite.kind === "cases" && language === "python" ? suite.cases : [];
  const tag = values
    .flatMap((item) => ("returns" in item ? [...item.args, item.returns] : item.args))
    .map(javaScriptTagIn)
    .find(Boolean);

  return tag && `a case holds a !${tag}, which is for JavaScript and TypeScript. Use "code" for such a value`;
}
