import { z } from "zod";
import { admitFiles } from "../../draft/admission.js";
import { readDraft } from "../../draft/draft.js";
import { mainPathOf } from "../../draft/paths.js";
import { StoredFile, unstored } from "../../draft/stored-files.js";
import { words } from "../../input/fields.js";
import { Language, LANGUAGES } from "../../languages/languages.js";
import { PLACES, roomFor } from "../../sandbox/docker/restrictions.js";
import { isScript } from "../../sandbox/files.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { containerPlace, judgeCommand, runTestCommand } from "../command/checker.js";
import { hooksFor, RUN_SCRIPT } from "../command/hooks.js";
import { haveDetails } from "../command/journal.js";
import { decidersIn, mustPass, reachIn, StoredMustPass, StoredReach } from "../command/must-pass.js";
import type { Tally } from "../command/tally.js";
import { Observation, type Observed, verdictOn } from "../observation.js";
import type { Examined, Kind, Placed, Trial } from "./kind.js";
import { assertLeavesRoom, files, INSPECTION_LIMITS, mapOnAllCores, problemWithRoom, readTestFiles } from "./parts.js";

export const CommandSuite = z.object({
  kind: z.literal("command"),
  command: z.string(),
  files: z.array(StoredFile),
  must_pass: StoredMustPass,
  reach: StoredReach,
  /** How many tests the reference passed. */
  total: z.number().optional(),
});
type CommandSuite = z.infer<typeof CommandSuite>;

export const command = words
  .refine((text) => !text.includes("\0"), "holds a zero byte")
  .describe("A shell command that runs the tests. Its pass is shared, and not sealed");

const LANGUAGES_BY_TOOL: [RegExp, Language][] = [
  [/\b(pytest|python3?)\b/, "python"],
  [/\b(node|npm|npx)\b/, "javascript"],
  [/\bgo (test|run|build)\b/, "go"],
  [/\b(cargo|rustc)\b/, "rust"],
  [/\bjavac?\b/, "java"],
  [/\bg\+\+/, "cpp"],
];

/** A shell command that runs a test runner, beside the draft's files. */
export const commandKind: Kind<CommandSuite> = {
  keys: { command },
  suits: ({ repository }) => !repository,
  options: { files, must_pass: mustPass },
  defaults: (written) => ({
    language: LANGUAGES_BY_TOOL.find(([tool]) => tool.test(String(written.command)))?.[1],
    // A runner may start a process with a dozen threads for each file of tests.
    limits: { pids: 256 },
  }),
  read(reading) {
    const suite = {
      kind: "command",
      ...reading.parse({ command, must_pass: mustPass }),
      files: readTestFiles(reading) ?? [],
    } satisfies CommandSuite;
    assertLeavesRoom(reading, suite.files, reading.task.writes ?? [mainPathOf(reading.task)]);

    return suite;
  },
  needs: "supervisor",
  needsNpm: (suite) => /\bnp[mx]\b/.test(suite.command),
  instructions: () => "The files are placed beside the tests, and a command runs those.",
  trust: () => ({ trust: "shared", reason: "the candidate runs inside the test command" }),
  total: ({ must_pass, total }) => must_pass?.length ?? total,
  problemWithSize: (suite, { limits }) => problemWithRoom(roomFor(suite.files.map(unstored)), limits, "candidate"),
  examine: examineCommands,
  run: tryCommand,
};

async function examineCommands(
  sandbox: Sandbox,
  commands: readonly Placed<CommandSuite>[],
  signal?: AbortSignal,
): Promise<Examined<CommandSuite>[]> {
  const tools = new Set(commands.flatMap(({ suite }) => toolOf(suite) ?? []));
  const missing = await missingTools(sandbox, commands[0]?.containerSpec.image ?? "", [...tools], signal);

  return mapOnAllCores(commands, async (placed) => {
    const { task, suite } = placed;
    const tool = toolOf(suite);
    if (tool === undefined || !missing.has(tool))
      return { suite: { ...suite, ...(await countTests(sandbox, placed, signal)) } };

    const image = task.image ?? `the ${LANGUAGES[task.language].title} image`;

    return { problem: `run ${tool}, which ${image} lacks. Set "language", "packages" or "image"` };
  });
}

/** A runner does not report the tests that it could not load, so only a right solution shows how many there are. */
async function countTests(
  sandbox: Sandbox,
  placed: Placed<CommandSuite>,
  signal?: AbortSignal,
): Promise<Pick<CommandSuite, "total" | "reach">> {
  const { task, suite } = placed;
  const draft =
    task.reference === undefined ? "" : admitFiles(task, readDraft(task, task.reference, false), suite.files);
  if (typeof draft === "string") return {};

  const observed = await sandbox.schedule(
    () => tryCommand(sandbox, { ...placed, suite: { ...suite, reach: [] }, draft }, signal),
    signal,
  );

  if (verdictOn(observed) !== "passed") return {};

  return {
    total: Math.max(1, observed.seen.passed),
    reach: suite.must_pass && reachIn(observed.tally, suite.must_pass),
  };
}

/** The program that a command starts with, if it is one that the shell would look for on PATH. */
function toolOf(suite: CommandSuite): string | undefined {
  return /^\s*(?:npx +)?([a-z][\w.+-]*)(?:\s+(?![\s(])|\s*$)/i.exec(suite.command)?.[1];
}

async function missingTools(
  sandbox: Sandbox,
  image: string,
  tools: string[],
  signal?: AbortSignal,
): Promise<Set<string>> {
  if (tools.length === 0) return new Set();

  const script = 'for tool; do command -v "$tool" >/dev/null || echo "$tool"; done';
  let printed = "";

  await sandbox.execute(
    {
      image,
      limits: INSPECTION_LIMITS,
      candidate: { argv: ["sh", "-c", script, "sh", ...tools], env: [], files: [], reportBytes: 0 },
      onOutput: (_role, _channel, bytes) => void (printed += bytes.toString()),
    },
    signal,
  );

  return new Set(printed.split("\n"));
}

async function tryCommand(
  sandbox: Sandbox,
  { suite, draft, containerSpec }: Omit<Trial<CommandSuite>, "source">,
  signal?: AbortSignal,
): Promise<Observed & { tally: Tally }> {
  const seen = new Observation();
  const place = containerPlace(
    (programs) => sandbox.execute({ ...containerSpec, hostsFile: true, ...programs }, signal),
    containerSpec.limits,
    {
      argv: ["sh", RUN_SCRIPT, suite.command],
      fixed: [
        ...suite.files.map(unstored),
        ...hooksFor(draft.files.map(({ path }) => `${PLACES.candidate.home}/${path}`)),
      ],
      files: draft.files.map((file) => ({ ...file, executable: isScript(file.content) })),
    },
  );
  const run = await runTestCommand(place, (bytes) => seen.output.command.add(bytes), signal);
  const { ending, tally } = run;
  const deciders = suite.must_pass && decidersIn(tally, suite.must_pass, seen.output.command.text, suite.reach);
  const objection = (): string | undefined =>
    tally.total === 0 && !ending.files_read ? "The command succeeded, but never read the solution." : undefined;
  const { verdict, headline } = judgeCommand(run, seen.output.command.text, containerSpec.limits, objection, deciders);

  const failures = tally.results.filter((result) => result.verdict === "failed");
  if (deciders && verdict === "failed") seen.fail({ error: headline });
  for (const { name, detail } of failures)
    seen.fail({ test: name, error: detail.replaceAll("\n", "\n  ") || "failed" });

  seen.verdict = verdict;
  seen.results = tally.results.map((result) => ({ name: result.name, verdict: result.verdict }));
  [seen.passed, seen.failed] = [tally.counts.passed, tally.counts.failed];
  if (deciders) seen.passed = deciders.filter((decider) => decider.verdict === "passed").length;
  seen.progress = ending.candidate?.signal === 0 ? "finished" : "unfinished";
  seen.exitStatusOnly = verdict === "passed" && tally.total === 0;

  if (verdict === "compile_error") seen.loadProblem = { type: "compile_error", text: "" };
  if (verdict === "failed" && seen.failures.length === 0) seen.fail({ error: headline });
  if (haveDetails(failures)) seen.output.command.clear();

  return { ending, seen, tally };
}
