import { z } from "zod";
import { listOf, words } from "../../input/fields.js";
import { size } from "../../input/quantity.js";
import { debianPackage } from "../../sandbox/image-spec.js";
import { writtenLimits } from "../../sandbox/limits.js";
import { SCORING_OPTIONS } from "./check.js";
import { COMMON_OPTIONS, LIMIT_OPTIONS, QUEUE_OPTIONS } from "./common.js";
import { EXEC_OPTIONS } from "./exec.js";
import { declared, option, type OptionsOf, reader, withHelp } from "./option.js";
import { BUDGET_OPTIONS, LOOP_OPTIONS, WRITER_OPTIONS } from "./run.js";

const shellCommand = words.refine((text) => !text.includes("\0"), "cannot hold a zero byte");

/** The options of `fix` that only its built-in writer has a use for. */
export const BUILT_IN_WRITER_OPTIONS = {
  ...WRITER_OPTIONS,
  ...BUDGET_OPTIONS,
  contextSize: option(size("a size from 2k to 4m, such as 16k", 2 ** 11, 2 ** 22), {
    value: "<size>",
    help: "how much of the tree a request to a model may hold (default: 64k)",
  }),
  dryRun: option(z.boolean(), { help: "show and save a change that passes, but do not apply it" }),
};

export const FIX_OPTIONS = {
  ...COMMON_OPTIONS,
  maxAttempts: withHelp(
    LOOP_OPTIONS.maxAttempts,
    "the hard cap on attempts, of which the tree as it stands is the first (default: 5)",
  ),
  prompt: option(words, { value: "<text>", help: "what is wrong, for the writer" }),
  mustPass: option(listOf(words), {
    value: "<glob>",
    help: "the tests to turn green, while none that passed may break (default: all)",
    isRepeatable: true,
  }),
  protect: option(listOf(words), {
    value: "<glob>",
    help: "more files that the fix must leave alone",
    isRepeatable: true,
  }),
  allow: option(listOf(words), { value: "<glob>", help: "protected files that it may change", isRepeatable: true }),
  agent: option(shellCommand, {
    value: "<command>",
    help: "a coding agent as the writer, which gets the feedback on stdin",
  }),
  signals: option(z.boolean(), { help: "a running agent as the writer, through the files in .claude/signals/" }),
  agentTimeout: declared(writtenLimits.timeout, {
    value: "<time>",
    help: "how long an agent may take for one attempt (default: 30m)",
  }),
  setup: option(shellCommand, {
    value: "<command>",
    help: "how to install the dependencies, once and with the network (default: detected)",
  }),
  apt: option(listOf(debianPackage), {
    value: "<package>",
    help: "a Debian package that the tests need as well",
    isRepeatable: true,
  }),
  image: withHelp(EXEC_OPTIONS.image, "your own image (default: by the command, then by the project's files)"),
  onHost: option(z.boolean(), { help: "run the command, and so every draft, with no container" }),
  timeout: withHelp(LIMIT_OPTIONS.timeout, "time limit of a check (default: 5m)"),
  memory: withHelp(LIMIT_OPTIONS.memory, "memory limit of a check (default: 4g)"),
  cpus: withHelp(LIMIT_OPTIONS.cpus, "cores that a check may use (default: all, up to 4)"),
  runtime: LIMIT_OPTIONS.runtime,
  ...BUILT_IN_WRITER_OPTIONS,
  out: SCORING_OPTIONS.out,
  redis: withHelp(QUEUE_OPTIONS.redis, "a shared Redis, whose workers do the work (default: none)"),
  /** The root of the tree. The default is the current folder. */
  cwd: words.optional(),
  /** Called with the agent's output as it comes. */
  onOutput: EXEC_OPTIONS.onOutput,
};

export type FixOptions = OptionsOf<typeof FIX_OPTIONS>;

export const readFixOptions = reader(FIX_OPTIONS);
