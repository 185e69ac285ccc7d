import { resolve } from "node:path";
import { z } from "zod";
import { specOf } from "../check/containers.js";
import { textsByPath } from "../check/kinds/parts.js";
import { ROOMY_LIMITS } from "../check/kinds/repository.js";
import { ANSWER_FILE, NAME, RUN_CODE } from "../draft/assignment.js";
import { mainPathOf, problemWithPaths } from "../draft/paths.js";
import { TillgreenError } from "../errors.js";
import { fieldIn, fields, id, listOf, parseFields, words } from "../input/fields.js";
import type { FileRecord, Path } from "../input/file-record.js";
import { isFolder } from "../input/files.js";
import { isScripting, languageOfFiles, writtenLanguage } from "../languages/languages.js";
import { imageName, problemWithPackages } from "../sandbox/image-spec.js";
import { DEFAULT_LIMITS, withLimits, writtenLimits } from "../sandbox/limits.js";
import { storedMetadata } from "./metadata.js";
import { readRepository, type RepositoryReading, writtenRepository } from "./repository.js";
import { writtenResearch } from "./research.js";
import { writtenRubric } from "./rubric.js";
import { readSuite, type WrittenSuite, writtenSuite } from "./suite-file.js";
import type { Task } from "./task.js";

export const entryPoint = z.string().regex(NAME, "must be the name of a function or class");

/** A task in tillgreen's own format. */
export const writtenTask = fields({
  $schema: z.string().optional(),
  id: id.optional(),
  prompt: words,
  language: writtenLanguage.optional(),
  entry_point: z
    .string()
    .refine(
      (path) => path.split(".").length <= 2 && path.split(".").every((name) => NAME.test(name)),
      "must be the name of a function or class, or Class.method",
    )
    .optional(),
  prelude: words.optional(),
  module: words.transform((name) => name.trim().replace(/^\.\/|\.(py|[cm]?[jt]s)$/g, "")).optional(),
  tests: writtenSuite.optional(),
  holdout: writtenSuite.optional(),
  reference: z.union([words, textsByPath], "must be a solution's text, or map each path to its text").optional(),
  repository: writtenRepository.optional(),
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
  metadata: z.unknown().optional(),
});

const writtenWithId = writtenTask.extend({ id });

/** Reads a task in tillgreen's own format. Its paths start from `folder`, if it may have any. */
export async function readOwnTask(
  record: FileRecord,
  defaultId: string | undefined,
  { folder, cases, file, warn }: Pick<RepositoryReading, "folder" | "cases" | "warn" | "file">,
): Promise<Task> {
  const describe = fieldIn(record);
  const { tests, holdout, ...written } = parseFields(
    defaultId === undefined ? writtenWithId : writtenTask,
    record.value,
    describe,
  );

  const needless = holdout ? "holdout" : written.repository ? "repository" : written.writes && "writes";
  if (needless && !tests) throw new TillgreenError(`${describe([needless])}: needs "tests" beside it. Add them.`);

  const suites = [tests, holdout].filter((suite) => suite !== undefined);
  const defaults = suites.map((suite) => suite.kind.defaults?.(suite.written)).find(Boolean);

  const misfit = written.repository && misfitWithRepository(written, suites);
  if (misfit)
    throw new TillgreenError(
      `${describe([misfit])}: does not suit a task with a "repository". Its draft is a patch, and its tests are a "command".`,
    );

  const testFolders = suites.flatMap(({ written: { files } }) =>
    typeof files === "string" && folder !== undefined && isFolder(resolve(folder, files)) ? resolve(folder, files) : [],
  );
  const { repository, language: planned } = written.repository
    ? await readRepository(written.repository, {
        folder,
        cases,
        describe,
        warn,
        file,
        hidden: [...testFolders, ...(file === undefined ? [] : [file])],
        commands: suites.map((suite) => String(suite.written.command)),
        writes: written.writes,
        reference: written.reference,
        image: written.image,
        hasPackages: written.packages !== undefined,
      })
    : {};

  const language =
    written.language ?? planned ?? languageOfFiles(written.writes ?? []) ?? defaults?.language ?? "python";
  // A command sees every file, so a draft must be kept from writing any that it likes.
  const isConfined = suites.some(({ kind }) => kind.needs === "supervisor");

  const task: Task = {
    id: written.id ?? defaultId ?? "",
    prompt: written.prompt,
    language,
    entry_point: written.entry_point ?? "",
    module: written.module,
    prompt_is_code: false,
    preamble: written.prelude ?? "",
    rubric: written.rubric,
    reference: written.reference,
    limits: withLimits(repository ? ROOMY_LIMITS : withLimits(DEFAULT_LIMITS, defaults?.limits), written.limits),
    writes:
      written.writes ??
      (!tests
        ? [ANSWER_FILE]
        : isConfined && !repository
          ? [mainPathOf({ language, module: written.module })]
          : undefined),
    repository,
    image: written.image,
    packages: written.packages,
    system: written.system,
    research: written.research,
    tools: written.tools,
    metadata: storedMetadata(written.metadata),
  };

  if (written.prelude !== undefined && (!tests || isConfined)) {
    throw new TillgreenError(
      `${describe(["prelude"])}: is for "cases", "code" and "stdio". Give a command its helpers as "files".`,
    );
  }

  const [path, problem] = misfitIn(task) ?? [];
  if (path) throw new TillgreenError(`${describe(path)}: ${problem}.`);

  const around = { task, folder, cases, describe };

  return {
    ...task,
    tests: tests && (await readSuite("tests", tests, around)),
    holdout: holdout && (await readSuite("holdout", holdout, around)),
  };
}

function misfitWithRepository(written: Record<string, unknown>, suites: readonly WrittenSuite[]): string | undefined {
  const other = suites.find(({ name }) => name !== "command");
  if (other) return other === suites[0] ? "tests" : "holdout";

  return ["entry_point", "module", "prelude", "tools"].find((key) => written[key] !== undefined);
}

/** A key that does not go with the others, and why. */
function misfitIn(task: Task): [Path, string] | undefined {
  const { writes } = task;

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
