import { z } from "zod";
import { PLACES } from "../../sandbox/restrictions.js";
import type { Ending, Sandbox, SandboxFile } from "../../sandbox/sandbox.js";
import type { SourceFile } from "../../task/draft.js";
import type { Limits } from "../../task/limits.js";
import { foldersAbove } from "../../task/paths.js";
import type { StoredFile, SuiteOf } from "../../task/task.js";
import { jsonIn } from "../../task/text.js";
import { describeExit } from "../feedback.js";
import { goSettings } from "../languages/languages.js";
import { pythonSettings } from "../languages/python.js";
import type { Observation, Trial } from "../observation.js";
import { Tally } from "./tally.js";
import { Transcript } from "./transcript.js";

const REPORTS = { suffix: ".xml", bytes: 8 * 2 ** 20 };

/** Runners whose results we can read. When one of them reports nothing, no test has run. */
const KNOWN_RUNNER = /\b(pytest|py\.test|unittest|node\b[^;&|\n]* --test|(go|cargo) +test|jest|vitest|mocha)\b/;

const DID_NOT_BUILD = /^FAIL\s.*\[(build|setup) failed\]$|^error: could not compile /m;

const Scripts = z.object({ scripts: z.record(z.string(), z.string()) });

/** The command and the draft run as one user in one folder, where the test files are root's. */
export async function tryCommand(
  sandbox: Sandbox,
  { task, suite, draft, enclosure }: Trial<SuiteOf<"command">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const transcript = new Transcript();
  const reports: Buffer[][] = [[]];

  const ending = await sandbox.execute(
    {
      ...enclosure,
      hostsFile: true,
      fixed: suite.files.map(unstored),
      candidate: {
        argv: ["sh", "-c", suite.command],
        env: runnerSettings(task.limits),
        files: draft.files.map((file) => ({ ...file, executable: file.content.startsWith("#!") })),
        reportBytes: 0,
      },
      collect: REPORTS,
      onOutput(_role, channel, bytes) {
        if (channel !== "file") {
          transcript.add(channel, bytes);
          seen.output.command.add(bytes);
        } else if (bytes.length > 0) {
          reports.at(-1)?.push(bytes);
        } else {
          reports.push([]);
        }
      },
    },
    signal,
  );

  const reported = await tallyOf(reports.slice(0, -1));
  conclude(reported.total > 0 ? reported : transcript.finish(), ending, suite, draft.files, seen);

  return ending;
}

/** The files of a draft that no test file stands in the way of. */
export function unshadowed(files: readonly SourceFile[], { files: tests }: SuiteOf<"command">): SourceFile[] {
  const taken = new Set(tests.map(({ path }) => path));
  const folders = new Set(tests.flatMap(({ path }) => foldersAbove(path)));

  return files.filter(({ path }) => !folders.has(path) && ![path, ...foldersAbove(path)].some((at) => taken.has(at)));
}

export function unstored({ path, content, base64, executable }: StoredFile): SandboxFile {
  return { path, content: base64 ? Buffer.from(content, "base64") : content, executable };
}

/** Makes the runners that we know report each test, and keeps them within the limits. */
function runnerSettings(limits: Limits): string[] {
  return [
    ...pythonSettings(limits),
    ...goSettings(limits),
    "PYTHONUNBUFFERED=1",
    "PYTHONDONTWRITEBYTECODE=1",
    `PYTEST_ADDOPTS=--junitxml=${PLACES.candidate.tmp}/.tillgreen-pytest.xml --tb=short -p no:cacheprovider`,
    "GOFLAGS=-v",
    "CI=true",
    "NO_COLOR=1",
  ];
}

async function tallyOf(reports: readonly Buffer[][]): Promise<Tally> {
  const tally = new Tally();
  if (reports.length === 0) return tally;

  // The XML parser is slow to load, and most checks do without it.
  const { readJUnit } = await import("./junit.js");
  for (const pieces of reports) readJUnit(Buffer.concat(pieces).toString(), tally);

  return tally;
}

function conclude(
  { counts, results, total }: Tally,
  { candidate, limit, files_read }: Ending,
  suite: SuiteOf<"command">,
  files: readonly SourceFile[],
  seen: Observation,
): void {
  seen.results = results.map(({ name, verdict }) => ({ name, verdict }));
  seen.passed = counts.passed;
  seen.progress = candidate?.signal === 0 ? "finished" : "unfinished";

  const failures = results.filter(({ verdict }) => verdict === "failed");
  for (const { name, detail } of failures)
    seen.fail({ test: name, error: detail.replaceAll("\n", "\n  ") || "failed" });
  seen.failed = counts.failed;

  // The output also speaks of tests that passed, so it is shown only if the results do not say enough.
  if (failures.length > 0 && failures.every(({ detail }) => detail !== "")) seen.output.command.clear();

  if (limit || !candidate || candidate.signal !== 0 || counts.failed > 0) return;

  if (candidate.code !== 0 && DID_NOT_BUILD.test(seen.output.command.text)) {
    seen.loadProblem = { type: "compile_error", text: "" };
    return;
  }

  const dodged = results.find(
    ({ verdict, detail }) =>
      verdict === "skipped" && files.some(({ path }) => detail.includes(`${PLACES.candidate.home}/${path}:`)),
  );

  if (candidate.code !== 0) seen.fail({ error: `The command ended ${describeExit(candidate)}.` });
  else if (dodged) seen.fail({ test: dodged.name, error: "the solution made the runner skip this test" });
  else if (total > 0 && counts.passed === 0) seen.fail({ error: "Every test was skipped." });
  else if (total === 0 && namesKnownRunner(suite)) seen.fail({ error: "The command succeeded, but no test was run." });
  else if (total === 0 && !files_read) seen.fail({ error: "The command succeeded, but never read the solution." });
  else seen.exitStatusOnly = total === 0;
}

/** Looks in the command, and in the scripts that it starts. */
function namesKnownRunner({ command, files }: SuiteOf<"command">): boolean {
  const scripts = files.flatMap(({ path, content }) => {
    if (path === "package.json" && /\b(npm|yarn|pnpm)\b/.test(command)) {
      const all = Object.entries(Scripts.safeParse(jsonIn(content)).data?.scripts ?? {});
      return all.flatMap(([name, script]) => (command.includes(name) ? [script] : []));
    }

    const isShell = path.endsWith(".sh") && command.includes(path);
    if (isShell || (path === "Makefile" && /\bmake\b/.test(command))) return [content];

    return command.includes(path) ? (content.match(/\b(unittest|pytest)\.main\b/) ?? []).slice(0, 1) : [];
  });

  const startsNodeTest = files.some(({ path, content }) => command.includes(path) && /["']node:test["']/.test(content));
  return startsNodeTest || [command, ...scripts].some((text) => KNOWN_RUNNER.test(text));
}
