import { Command, Option } from "commander";
import { plain } from "../record/wording.js";
import { VERSION } from "../version.js";
import {
  BATCH,
  BUDGET,
  CONCURRENCY,
  FIX,
  JSON_SUMMARY,
  LIMITS,
  LOOP,
  minPassRate,
  MODEL_CONCURRENCY,
  QUEUE,
  REDIS,
  RUNTIME,
  SAVE,
  SELECTION,
  SERVING,
  WORKING,
  type Flag,
} from "./flags.js";
import type { Interruption } from "./interruption.js";
import { colour } from "./terminal.js";

/** What commander collected. The library checks each value, so that both give the same messages. */
export type Flags = Record<string, unknown>;

/** The commands and their flags. Each command's code is loaded only when it runs, which keeps --help quick. */
export function program(interruption: Interruption): Command {
  const { signal } = interruption;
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
    .addOption(new Option("--redis <url>").hideHelp())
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
    ["--format <name>", "text, json, markdown, csv, junit or html (default: text)"],
    ["--json", "the same as --format json"],
  ]).action(async (run: string, other: string | undefined, flags: Flags) =>
    (await import("./report.js")).reportCommand(run, other, flags),
  );

  define("resume <run>", "continue a run, given its id or its folder", [
    ["--max-attempts <n>", "raise the cap, which gives unsolved samples more attempts"],
    ["--hint <text>", "your advice, for the attempts that follow"],
    ["--max-tokens <n>", "change the cap on one reply"],
    ["--on-host", "go on with a run of fix that was started with this"],
    ...BUDGET,
    ...QUEUE,
    JSON_SUMMARY,
    CONCURRENCY,
    ["--containers <mode>", "go on with fresh or reused ones (default: as before)"],
    MODEL_CONCURRENCY,
    SAVE,
  ]).action(async (run: string, flags: Flags) => (await import("./resume.js")).resumeCommand(run, flags, signal));

  define("cancel <run>", "stop a run on a shared queue, given its id or its folder", [
    REDIS,
    ["--discard", "for a run whose folder is lost: also drop its results from Redis"],
  ]).action(async (run: string, flags: Flags) => (await import("./cancel.js")).cancelCommand(run, flags, signal));

  define("worker", "work for a shared Redis", [
    ["--role <role>", "check (needs Docker), model (needs the keys) or both"],
    ["--redis <url>", "the shared Redis (default: TILLGREEN_REDIS_URL)"],
    ["--name <name>", "how its name begins in logs and records (default: the host's)"],
    ...WORKING,
  ]).action(async (flags: Flags) => (await import("./worker.js")).workerCommand(flags, interruption));

  define("serve", "the dashboard and the HTTP API; with no --redis it is its own worker", [
    ...SERVING,
    ...WORKING,
  ]).action(async (flags: Flags) => (await import("./serve.js")).serveCommand(flags, interruption));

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

  define("doctor", "say what is wrong with this machine and what to do, and prove that the limits hold", [
    ["--json", "print the findings as JSON"],
    REDIS,
    RUNTIME,
  ]).action(async (flags: Flags) => (await import("./doctor.js")).doctorCommand(flags, signal));

  define("prune", "remove our images that nothing current needs", [
    ["--dry-run", "only say what would go"],
    ["--all", "also the languages' images, which are built again when they are needed"],
  ]).action(async (flags: Flags) => (await import("./prune.js")).pruneCommand(flags));

  return root;
}
