import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { z } from "zod";
import { TillgreenError } from "../../errors.js";
import { shellWord } from "../../host/shell.js";
import { isFolder } from "../../input/files.js";
import type { FixSettings, Settings } from "../../loop/settings.js";
import { assertMavenFindsSiblings, topOf } from "../../repository/project/top.js";
import { TaskTable } from "../../task/task-table.js";
import type { Task } from "../../task/task.js";
import { USUAL_CONTEXT } from "../../writer/writer.js";
import { BUILT_IN_WRITER_OPTIONS, type readFixOptions } from "../options/fix.js";
import { runSettings } from "../settings.js";

export type ReadFixOptions = ReturnType<typeof readFixOptions>;

/** Flags of ours that no test runner has, so finding one in the command means that it was put after -- by mistake. */
const OUR_FLAGS = /^--(max-attempts|max-cost|token-budget|critic-model|agent|on-host|replay|protect|must-pass)(=|$)/;

const USUAL_CAP = 5;

/** One string is for a shell as it is. Several are a program and its arguments. */
export function commandOf(given: unknown): string {
  const words = z.array(z.string()).safeParse([given].flat()).data ?? [];

  if (!words[0]?.trim() || words.some((word) => word.includes("\0"))) {
    throw new TillgreenError("Give the command that should pass, as in: tillgreen fix -- npm test");
  }

  const ours = words.slice(1).find((word) => OUR_FLAGS.test(word));
  if (ours)
    throw new TillgreenError(
      `${ours} is after --, so it would go to the command. Put our options before --, or the command in quotes.`,
    );

  return words.length === 1 ? words[0] : words.map(shellWord).join(" ");
}

export function rootOf(cwd = "."): string {
  if (!isFolder(cwd)) throw new TillgreenError(`cwd: ${cwd} is not a folder.`);

  return realpathSync(cwd);
}

/** It throws if the options do not suit each other. */
export function fixSettings(task: Task, command: string, options: ReadFixOptions): Settings & { fix: FixSettings } {
  const { agent, signals, protect = [], allow = [], setup, apt } = options;
  const outsider = agent === undefined ? signals && "--signals" : "--agent";

  refuse(options, agent !== undefined, ["signals"], "--agent is the writer");
  refuse(
    options,
    Boolean(outsider),
    Object.keys(BUILT_IN_WRITER_OPTIONS),
    `with ${outsider} no model is asked, and the agent works in the real tree`,
  );
  refuse(options, !outsider, ["agentTimeout"], "it is for --agent and --signals");
  refuse(
    options,
    options.onHost,
    ["image", "setup", "apt", "memory", "cpus", "runtime"],
    "--on-host uses no container",
  );

  refuse(
    { redis: options.redis === "none" ? undefined : options.redis },
    Boolean(outsider) || options.onHost,
    ["redis"],
    `${outsider || "--on-host"} works on this machine`,
  );

  const start = rootOf(options.cwd);
  const root = topOf(start);
  const folder = relative(root, start) || undefined;
  if (folder !== undefined && !options.onHost) assertMavenFindsSiblings(root, folder, command);

  // The agent's command is not stored, since it may hold a key.
  const outside =
    outsider && ({ strategy: "feedback", models: { generate: { provider: "agent", name: outsider } } } as const);

  return {
    ...runSettings({ ...options, maxAttempts: options.maxAttempts ?? USUAL_CAP }, TaskTable.of([task])),
    ...outside,
    command: "fix",
    k: [],
    fix: {
      root,
      folder,
      protect,
      allow,
      setup,
      apt,
      on_host: options.onHost ?? false,
      dry_run: options.dryRun ?? false,
      context_size: options.contextSize ?? USUAL_CONTEXT,
    },
  };
}

function refuse(options: object, when: boolean | undefined, names: readonly string[], why: string): void {
  const [given] =
    Object.entries(options).find(([key, value]) => names.includes(key) && value !== undefined && value !== false) ?? [];

  if (when && given !== undefined)
    throw new TillgreenError((name) => `${name(given)} has no use here: ${why}. Leave it out.`);
}
