import { Command } from "commander";
import { z } from "zod";
import { CANCEL_OPTIONS } from "../commands/options/cancel.js";
import { CHECK_OPTIONS, VALIDATE_OPTIONS } from "../commands/options/check.js";
import { EXEC_OPTIONS } from "../commands/options/exec.js";
import { FIX_OPTIONS } from "../commands/options/fix.js";
import { REPORT_OPTIONS } from "../commands/options/report.js";
import { RESUME_OPTIONS } from "../commands/options/resume.js";
import { RUN_OPTIONS } from "../commands/options/run.js";
import { SERVE_OPTIONS } from "../commands/options/serve.js";
import { MCP_OPTIONS } from "../commands/options/session.js";
import { WORKER_OPTIONS } from "../commands/options/worker.js";
import { plain } from "../record/wording.js";
import { VERSION } from "../version.js";
import { addFlags, type Flags, ownFlag } from "./flags.js";
import type { Interruption } from "./interruption.js";
import { colour } from "./terminal.js";

/** The commands and their flags. Each command's code is loaded only when it runs, which keeps --help quick. */
export function program(interruption: Interruption): Command {
  const { signal } = interruption;
  const root = new Command("tillgreen")
    .description("Asks a model for code, checks it against hidden tests in a container, and tries again until green.")
    .version(VERSION)
    .exitOverride()
    .showHelpAfterError("Add --help to see how it is used.")
    .configureOutput({ outputError: (text, write) => write(plain(text).replace(/^error:/, colour.red("error:"))) });

  const define = (usage: string, description: string, shape: z.ZodRawShape = {}): Command =>
    addFlags(root.command(usage).description(description), shape);
  const json = ownFlag("print summary.json on stdout");

  define("run [tasks...]", "run the loop on task files, folders of them or datasets", {
    prompt: ownFlag("a task with no file, whose answer a judge scores", "<text>"),
    criterion: ownFlag("what that answer must do (repeatable)", "<text...>"),
    ...RUN_OPTIONS,
    json,
  }).action(async (tasks: string[], flags: Flags) => (await import("./run.js")).runCommand(tasks, flags, signal));

  define("fix [command...]", "change the working tree until a command passes, as in: fix -- npm test", {
    ...FIX_OPTIONS,
    json,
  })
    .usage("[options] -- <command...>")
    .showHelpAfterError("Put -- before the test command, and our options before that. --help lists them.")
    .action(async (command: string[], flags: Flags) => (await import("./fix.js")).fixCommand(command, flags, signal));

  define("check <tasks> <samples>", "score ready-made candidates, with no model", { ...CHECK_OPTIONS, json }).action(
    async (tasks: string, samples: string, flags: Flags) =>
      (await import("./check.js")).checkCommand(tasks, samples, flags, signal),
  );

  define("exec <file> [args...]", "run one untrusted program, with no tests; put -- before its own options", {
    ...EXEC_OPTIONS,
    out: ownFlag("where the files of --return go (default: the current folder)", "<dir>"),
    json: ownFlag("print its output, exit status, time and memory as JSON"),
  }).action(async (file: string, args: string[], flags: Flags) =>
    (await import("./exec.js")).execCommand(file, args, flags, signal),
  );

  define("validate <tasks...>", "prove tasks sound before money is spent, with no model", {
    ...VALIDATE_OPTIONS,
    json: ownFlag("print the findings as JSON"),
  }).action(async (tasks: string[], flags: Flags) =>
    (await import("./validate.js")).validateCommand(tasks, flags, signal),
  );

  define("report <runs...>", "show a run, compare it with a later one, or put more in one table", {
    ...REPORT_OPTIONS,
    json: ownFlag("the same as --format json"),
  }).action(async (runs: string[], flags: Flags) => (await import("./report.js")).reportCommand(runs, flags));

  define("resume <run>", "continue a run, given its id or its folder", { ...RESUME_OPTIONS, json }).action(
    async (run: string, flags: Flags) => (await import("./resume.js")).resumeCommand(run, flags, signal),
  );

  define("cancel <run>", "stop a run on a shared queue, given its id or its folder", CANCEL_OPTIONS).action(
    async (run: string, flags: Flags) => (await import("./cancel.js")).cancelCommand(run, flags, signal),
  );

  define("worker", "work for a shared Redis", WORKER_OPTIONS).action(async (flags: Flags) =>
    (await import("./worker.js")).workerCommand(flags, interruption),
  );

  define("serve", "the dashboard and the HTTP API; with no --redis it is its own worker", SERVE_OPTIONS).action(
    async (flags: Flags) => (await import("./serve.js")).serveCommand(flags, interruption),
  );

  define("mcp", "an MCP server on stdio, which gives an agent a sandbox to work in", MCP_OPTIONS).action(
    async (flags: Flags) => (await import("./mcp.js")).mcpCommand(flags, interruption),
  );

  define("init [dir]", "write a starter task").action(async (dir: string | undefined) =>
    (await import("./init.js")).initCommand(dir),
  );

  define(
    "setup [languages...]",
    "prepare this machine: a Docker engine, Redis and the languages' images (default: python)",
    { quiet: ownFlag("say nothing if there is nothing to do") },
  ).action(async (languages: string[], flags: Flags) =>
    (await import("./setup.js")).setupCommand(languages, flags, signal),
  );

  define("doctor", "say what is wrong with this machine and what to do, and prove that the limits hold", {
    json: ownFlag("print the findings as JSON"),
    redis: RUN_OPTIONS.redis,
    runtime: RUN_OPTIONS.runtime,
  }).action(async (flags: Flags) => (await import("./doctor.js")).doctorCommand(flags, signal));

  define("prune", "remove our images that nothing current needs", {
    dryRun: ownFlag("only say what would go"),
    all: ownFlag("also the languages' images, which are built again when they are needed"),
  }).action(async (flags: Flags) => (await import("./prune.js")).pruneCommand(flags));

  return root;
}
