import { randomUUID } from "node:crypto";
import { z } from "zod";
import { withImportsOfPrelude, withPrelude } from "../../draft/prelude.js";
import { StoredFile, unstored } from "../../draft/stored-files.js";
import { isCompiled, type Language, LANGUAGES, saysOutOfMemory } from "../../languages/languages.js";
import type { Linker } from "../../languages/linkers/linker.js";
import { roomFor } from "../../sandbox/docker/restrictions.js";
import { NO_ENDING, type Sandbox, type SandboxFile } from "../../sandbox/sandbox.js";
import { compile, syntaxErrorsIn } from "../compile.js";
import { describeExit } from "../feedback.js";
import { Observation, type Observed } from "../observation.js";
import { PatternWatcher } from "../streams.js";
import { codeKind, readProgram } from "./code.js";
import type { Kind, Trial } from "./kind.js";
import { problemWithRoom } from "./parts.js";

export const LinkedSuite = z.object({
  kind: z.literal("linked"),
  code: z.string(),
  files: z.array(StoredFile).optional(),
});
type LinkedSuite = z.infer<typeof LinkedSuite>;

/** A failed assert ends a C++ program with this. */
const SIGABRT = 6;

const LONGEST_QUOTE = 400;

/** `code` in a language that has no adapter: the solution and the tests are built into one program. */
export const linkedKind: Kind<LinkedSuite> = {
  keys: codeKind.keys,
  suits: ({ language }) => LANGUAGES[language].linker !== undefined,
  options: codeKind.options,
  read(reading) {
    const { language } = reading.task;
    const { code, files, trust } = readProgram(reading);

    if (trust === "sealed") {
      const advice = 'Take this out, or use "stdio"';
      throw reading.refuse(`a test program in ${LANGUAGES[language].title} cannot be sealed. ${advice}`, "trust");
    }

    const problem = linkerFor(language).problemWith(code);
    if (problem) throw reading.refuse(`the tests ${problem}`);

    return { kind: "linked", code, files };
  },
  needs: "toolchain",
  isLinked: true,
  instructions: () => "The file is built together with tests that call it, so it needs no main function and no tests.",
  trust: () => ({ trust: "shared", reason: "the solution and the tests are one program" }),
  total: () => 1,
  problemWithSize: ({ code, files }, { limits }) =>
    problemWithRoom(roomFor(files?.map(unstored)) + Buffer.byteLength(code), limits, "candidate"),
  run: tryLinked,
};

function linkerFor(language: Language): Linker {
  const { linker, title } = LANGUAGES[language];
  if (!linker) throw new TypeError(`${title} has no linker`);

  return linker;
}

async function tryLinked(sandbox: Sandbox, trial: Trial<LinkedSuite>, signal?: AbortSignal): Promise<Observed> {
  const { task, suite, draft, containerSpec } = trial;
  const { language } = task;
  const linker = linkerFor(language);
  const [{ path, content }, ...others] = draft.files;

  // A solution cannot pass by leaving early, since it does not know what the tests print at their end.
  const token = randomUUID();
  const solution = { path, content: withPrelude(task, content) };
  const sources = linker.link({ solution, tests: withImportsOfPrelude(task, suite.code), token });
  const testLines = sources.find((source) => source.path === linker.testsFile)?.content.split("\n") ?? [];
  const data: SandboxFile[] = [...others, ...(suite.files?.map(unstored) ?? [])].filter(
    (file) => !sources.some((source) => source.path === file.path),
  );

  const seen = new Observation();
  seen.withholdLines([...testLines, ...(suite.files ?? []).map((file) => file.content)], [solution.content], [token]);

  const source = { ...containerSpec, language, env: ["TILLGREEN_TESTS=true"], exposesTests: true };
  const compiled = await compile(sandbox, { ...source, files: [...sources, ...data] }, signal);
  if ("errors" in compiled) {
    seen.loadProblem = { type: "compile_error", text: compiled.errors };
    return { ending: NO_ENDING, seen };
  }

  const [program] = compiled.files;
  const { argv, env } = LANGUAGES[language].command(program.path, task.limits, linker.env ?? []);
  const files = isCompiled(language) ? [program, ...data] : compiled.files;
  const end = new PatternWatcher(new RegExp(token));
  let failedAt: string | undefined;

  const ending = await sandbox.withContainer(
    containerSpec,
    async (execute) => {
      const ended = await execute({
        exposesTests: true,
        candidate: { argv: [...argv, ...(linker.args ?? [])], env, files, reportBytes: 0 },
        onOutput(_role, channel, bytes) {
          if (channel === "stdout") end.add(bytes);

          const text = bytes.toString().replace(token, "");
          seen.output.candidate.add(Buffer.from(text));
          failedAt ??= text.split(`${linker.testsFile}:`)[1];
        },
      });

      const text = !ended.limit && ended.candidate?.code !== 0 && (await syntaxErrorsIn(execute, language, path, true));
      if (text) seen.loadProblem = { type: "compile_error", text };

      return ended;
    },
    signal,
  );

  const { candidate, limit } = ending;
  if (limit || !candidate || seen.loadProblem) return { ending, seen };

  if (candidate.code === 0) {
    seen.progress = end.hasSeen ? "finished" : "unfinished";
  } else if (saysOutOfMemory(language, seen.output.candidate.text)) {
    ending.limit = "memory";
  } else if (candidate.signal === 0 || candidate.signal === SIGABRT) {
    const assertion = testLines[Number.parseInt(failedAt ?? "") - 1]?.trim().slice(0, LONGEST_QUOTE);

    seen.progress = "finished";
    seen.fail(assertion ? { assertion } : { error: `The tests ended ${describeExit(candidate)}.` });
  }

  return { ending, seen };
}
