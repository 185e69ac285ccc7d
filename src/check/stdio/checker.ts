// Runs a task's checker. It has a container of its own, so no candidate can read it, reach it or take its time.

import { unstored } from "../../draft/stored-files.js";
import { GIB, MIB } from "../../input/quantity.js";
import { isCompiled, LANGUAGES, specOfProgram } from "../../languages/languages.js";
import { imageOf, needsHostsFile } from "../../sandbox/image-spec.js";
import type { Limits } from "../../sandbox/limits.js";
import { CheckerFailed, type Ending, type Sandbox, type SandboxFile } from "../../sandbox/sandbox.js";
import { describeExit, describeLimit, readable } from "../feedback.js";
import type { Helpers } from "../helpers.js";
import { PatternWatcher, Tail } from "../streams.js";
import type { Checker, StdioCase } from "./suite.js";

/** For each case. They are within a compiler's, which is what a worker is asked to allow. */
const LIMITS: Limits = { timeout: 60, memory: 2 * GIB, cpus: 1, pids: 64, output: MIB };

const MESSAGE_KEPT = 500;

const FOLDER = ".tillgreen-case";

const PROTOCOLS = {
  testlib: { args: `${FOLDER}/input ${FOLDER}/output ${FOLDER}/answer`, accepts: 0, rejects: [1, 2] },
  kattis: {
    args: `${FOLDER}/input ${FOLDER}/answer ${FOLDER}/feedback/ <${FOLDER}/output`,
    accepts: 42,
    rejects: [43],
  },
};

/** A checker may reject with a failed assertion. Any other exception means that it did not get to a decision. */
const ASSERTION = /\bAssertionError\b/;

/** Resolves to what the checker said against an output, or to undefined if it accepts that. */
export type Judge = (item: StdioCase, printed: Buffer) => Promise<string | undefined>;

/** Lends a judge. That throws CheckerFailed if the checker neither accepts nor rejects, and otherwise as the sandbox does. */
export async function withChecker<Value>(
  sandbox: Sandbox,
  { checker, helpers }: { checker: Checker; helpers: Helpers | undefined },
  use: (judge: Judge) => Promise<Value>,
  signal?: AbortSignal,
): Promise<Value> {
  if (!helpers) throw new TypeError("a checker has no image");

  const { language, protocol } = checker;
  const spec = specOfProgram(language);
  const image = imageOf(spec, helpers.images);

  const [main, ...others] = checker.files;
  const files = [unstored(main), ...others.map(unstored)] as const;
  const compiled = await helpers.compiled.of(sandbox, { image, language, files, exposesTests: true }, signal);
  if ("errors" in compiled) throw failure("does not compile", compiled.errors.slice(0, MESSAGE_KEPT));

  const { args, accepts, rejects } = PROTOCOLS[protocol];
  const { argv, env } = LANGUAGES[language].command(compiled.files[0].path, LIMITS, []);
  const script = `mkdir ${FOLDER}/feedback; "$@" ${args}; code=$?
    cat ${FOLDER}/feedback/*message.txt >&2 2>/dev/null; rm -rf ${FOLDER}; exit $code`;
  let unsent: SandboxFile[] = isCompiled(language) ? [compiled.files[0]] : compiled.files;

  return sandbox.withContainer(
    { image, limits: LIMITS, hostsFile: needsHostsFile(spec) },
    (execute) =>
      use(async ({ input, output: answer }, output) => {
        const said = new Tail(MESSAGE_KEPT);
        const [uncaught, assertion] = [new PatternWatcher(LANGUAGES[language].uncaught), new PatternWatcher(ASSERTION)];
        const own = Object.entries({ input, answer, output }).map(([name, content]) => ({
          path: `${FOLDER}/${name}`,
          content,
        }));

        const ending = await execute({
          exposesTests: true,
          candidate: { argv: ["sh", "-c", script, "sh", ...argv], env, files: [...unsent, ...own], reportBytes: 0 },
          onOutput(_role, channel, bytes) {
            said.add(bytes);
            if (channel === "stderr") for (const watcher of [uncaught, assertion]) watcher.add(bytes);
          },
        });
        unsent = [];

        const code = ending.limit ? undefined : ending.candidate?.code;
        if (code === accepts) return undefined;
        if (uncaught.hasSeen && !assertion.hasSeen) throw failure("crashed", said.text);
        if (code === undefined || !rejects.includes(code)) throw failure(describe(ending, checker), said.text);

        return uncaught.hasSeen ? "" : said.text.trim();
      }),
    signal,
  );
}

function describe({ limit, candidate }: Ending, { protocol }: Checker): string {
  if (limit) return `met a limit (${describeLimit(limit, LIMITS).slice(0, -1)})`;

  const { accepts, rejects } = PROTOCOLS[protocol];
  const rule = `by the protocol "${protocol}", ${accepts} accepts and ${rejects.join(" or ")} rejects`;
  const hint =
    protocol === "testlib" && [42, 43].includes(candidate?.code ?? 0) ? '. Give it the protocol "kattis"' : "";

  return candidate ? `ended ${describeExit(candidate)} (${rule}${hint})` : "ended early";
}

function failure(what: string, said: string): CheckerFailed {
  return new CheckerFailed(what, readable(said).trim());
}
