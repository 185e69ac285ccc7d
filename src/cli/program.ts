import { Command } from "commander";
import { plain } from "../record/wording.js";
import { VERSION } from "../version.js";
import { colour } from "./terminal.js";

type Flag = [flags: string, description: string, isRepeatable?: boolean];

const RUNTIME: Flag = [
  "--runtime <name>",
  "the OCI runtime, such as runsc (default: TILLGREEN_RUNTIME, or the engine's)",
];
const OUT: Flag = ["--out <dir>", "the run folder, new or empty (default: .tillgreen/runs/<id>)"];

const LIMITS: Flag[] = [
  ["--timeout <time>", "time limit, such as 3 or 500ms (default: a task's own, or 10s)"],
  ["--memory <size>", "memory limit, such as 1g (default: a task's own, or 512m)"],
  ["--cpus <n>", "cores that a program may use (default: a task's own, or 1)"],
  RUNTIME,
];

const JSON_SUMMARY: Flag = ["--json", "print summary.json on stdout"];
const CONCURRENCY: Flag = ["--concurrency <n>", "checks at once (default: the number of cores)"];
const MODEL_CONCURRENCY: Flag = ["--model-concurrency <n>", "model calls at once (default: 8)"];
const SAVE: Flag = ["--save <path>", "also write a single task's solution here"];

const BUDGET: Flag[] = [
  ["--max-cost <usd>", "stop calling models once the whole run has cost this much"],
  ["--token-budget <n>", "the same in tokens, in and out, cached ones included"],
];

const SELECTION: Flag[] = [
  ["--only <glob>", "only the tasks whose ids match, such as 'HumanEval/{0..9}' (repeatable)", true],
  ["--limit <n>", "only the first n tasks"],
  ["--holdout <file>", "use this dataset's tests, matched by id, as holdout"],
  ...LIMITS,
  CONCURRENCY,
];

const BATCH: Flag[] = [
  OUT,
  JSON_SUMMARY,
  ...SELECTION,
  ["--k <list>", "the k of pass@k, such as 1,10 (default: 1,10,100 as samples allow)"],
];

const LOOP: Flag[] = [
  ["--prompt <text>", "a task with no file, whose answer a judge scores"],
  ["--criterion <text...>", "what that answer must do (repeatable)"],
  ["--min-score <n>", "the judge's score to reach, from 1 to 5 (default: a task's own, or 4)"],
  ["--max-attempts <n>", "the hard cap on attempts (default: 4, or 3 for a rubric alone)"],
  ["--strategy <name>", "what a retry gets: critic, feedback or resample (default: critic)"],
  ["--samples <n>", "independent goes at each task (default: 1)"],
  ["--model <name>", "who writes: anthropic/NAME, openai/NAME or ollama/NAME (default: claude-opus-5)"],
  ["--critic-model <name>", "who diagnoses (default: the same)"],
  ["--judge-model <name>", "who judges (default: the same)"],
  ["--effort <level>", "low, medium, high, xhigh or max (default: the provider's)"],
  ["--critic-effort <level>", "the same for the critic (default: medium for Anthropic's)"],
  ["--temperature <t>", "from 0 to 2, for openai/ and ollama/ models"],
  ["--max-tokens <n>", "room for one reply, thinking included (default: 16000)"],
  ["--bare-drafts", "ask for code in a Markdown block and not in JSON, which suits small models"],
  ["--replay <file|run>", "take the models' answers from a recording"],
  ...BUDGET,
  ["--price <model=in,out>", "a model's price in dollars a million tokens (repeatable)", true],
  MODEL_CONCURRENCY,
  SAVE,
];

const WRITING =
  /^--(strategy|model|critic-model|effort|critic-effort|temperature|max-tokens|replay|max-cost|token-budget|price) /;

const FIX: Flag[] = [
  ["--max-attempts <n>", "the hard cap on attempts, of which the tree as it stands is the first (default: 5)"],
  ["--dry-run", "show and save a change that passes, but do not apply it"],
  ["--protect <glob>", "more files that the fix must leave alone (repeatable)", true],
  ["--allow <glob>", "protected files that it may change (repeatable)", true],
  ["--agent <command>", "a coding agent as the writer, which gets the feedback on stdin"],
  ["--signals", "a running agent as the writer, through the files in .claude/signals/"],
  ["--agent-timeout <time>", "how long an agent may take for one attempt (default: 30m)"],
  ["--setup <command>", "how to install the dependencies, once and with the network (default: detected)"],
  ["--apt <package>", "a Debian package that the tests need as well (repeatable)", true],
  ["--image <name>", "your own image (default: by the command, then by the project's files)"],
  ["--on-host", "run the command, and so every draft, with no container"],
  ["--timeout <time>", "time limit of a check (default: 5m)"],
  ["--memory <size>", "memory limit of a check (default: 4g)"],
  ["--cpus <n>", "cores that a check may use (default: all, up to 4)"],
  RUNTIME,
  ["--context-size <size>", "how much of the tree a request to a model may hold (default: 64k)"],
  ...LOOP.filter(([names]) => WRITING.test(names)),
  OUT,
  JSON_SUMMARY,
];

const minPassRate = (usual: number): Flag => [
  "--min-pass-rate <r>",
  `the share of samples that must be solved for exit 0 (default: ${usual})`,
];

/** What commander collected. The library checks each value, so that both give the same messages. */
export type Flags = Record<string, unknown>;

/** The commands and their flags. Each command's code is loaded only when it runs, which keeps --help quick. */
export function program(signal: AbortSignal): Command {
  const root = new Command("tillgreen")
    .description("Asks a model for code, checks it against hidden tests in a container, and tries again until green.")
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help to see how it is used.")
    .configureOutput({ outputError: (text, write) => write(plain(text).replace(/^error:/, colour.red("error:"))) });

  const define = (usage: string, description: string, flags: Flag[] = []): Command =>
    flags.reduce(
      (command, [names, meaning, isRepeatable]) =>
        isRepeatable
          ? command.option(names, meaning, (value, earlier?: string[]) => [...(earlier ?? []), value])
          : command.option(names, meaning),
      root.command(usage).description(description),
    );

  define("run [tasks...]", "run the loop on task files, folders of them or datasets", [
    ...LOOP,
    ...BATCH,
    minPassRate(1),
  ]).action(async (tasks: string[], flags: Flags) => (await import("./run.js")).runCommand(tasks, flags, signal));

  define("fix [command...]", "change the working tree until a command passes, as in: fix -- npm test", FIX)
    .usage("[options] -- <command...>")
    .showHelpAfterError("Put -- before the test command, and our options before that. --help lists them.")
    .action(async (command: string[], flags: Flags) => (await import("./fix.js")).fixCommand(command, flags, signal));

  define("check <tasks> <samples>", "score ready-made candidates, with no model", [...BATCH, minPassRate(0)]).action(
    async (tasks: string, samples: string, flags: Flags) =>
      (await import("./check.js")).checkCommand(tasks, samples, flags, signal),
  );

  define("exec <file> [args...]", "run one untrusted program, with no tests; put -- before its own options", [
    ["--file <path>", "a further file or folder for the program (repeatable)", true],
    ["--language <name>", "python, javascript, typescript, go, rust, java or cpp (default: by the file's name)"],
    ["--package <name>", "a pip or npm package to install first (repeatable)", true],
    ["--image <name>", "your own image"],
    ...LIMITS,
    ["--json", "print its output, exit status, time and memory as JSON"],
  ]).action(async (file: string, args: string[], flags: Flags) =>
    (await import("./exec.js")).execCommand(file, args, flags, signal),
  );

  define("validate <tasks...>", "prove tasks sound before money is spent, with no model", [
    ["--json", "print the findings as JSON"],
    ...SELECTION,
  ]).action(async (tasks: string[], flags: Flags) =>
    (await import("./validate.js")).validateCommand(tasks, flags, signal),
  );

  define("report <run> [other]", "show a run, or compare it with a later one", [
    ["--format <name>", "text, json, markdown, csv or junit (default: text)"],
    ["--json", "the same as --format json"],
  ]).action(async (run: string, other: string | undefined, flags: Flags) =>
    (await import("./report.js")).reportCommand(run, other, flags),
  );

  define("resume <run>", "continue a run, given its id or its folder", [
    ["--max-attempts <n>", "raise the cap, which gives unsolved samples more attempts"],
    ["--hint <text>", "your advice, for the attempts that follow"],
    ["--max-tokens <n>", "change the room for one reply"],
    ["--on-host", "go on with a run of fix that was started with this"],
    ...BUDGET,
    JSON_SUMMARY,
    CONCURRENCY,
    MODEL_CONCURRENCY,
    SAVE,
  ]).action(async (run: string, flags: Flags) => (await import("./resume.js")).resumeCommand(run, flags, signal));

  define("init [dir]", "write a starter task").action(async (dir: string | undefined) =>
    (await import("./init.js")).initCommand(dir),
  );

  define(
    "setup [languages...]",
    "prepare this machine: a Docker engine, Redis and the languages' images (default: python)",
    [["--quiet", "say nothing if there is nothing to do"]],
  ).action(async (languages: string[], flags: Flags) =>
    (await import("./setup.js")).setupCommand(languages, flags, signal),
  );

  return root;
}
