import { words } from "../../input/fields.js";
import { TASK_OPTIONS } from "./check.js";
import { COMMON_OPTIONS, QUEUE_OPTIONS } from "./common.js";
import { FIX_OPTIONS } from "./fix.js";
import { option, type OptionsOf, reader, withHelp } from "./option.js";
import { BUDGET_OPTIONS, LOOP_OPTIONS } from "./run.js";

export const RESUME_OPTIONS = {
  ...COMMON_OPTIONS,
  hint: option(words, { value: "<text>", help: "your advice, for the attempts that follow", isSent: true }),
  ...LOOP_OPTIONS,
  maxAttempts: withHelp(LOOP_OPTIONS.maxAttempts, "raise the cap, which gives unsolved samples more attempts"),
  maxTokens: withHelp(BUDGET_OPTIONS.maxTokens, "change the cap on one reply"),
  onHost: withHelp(FIX_OPTIONS.onHost, "go on with a run of fix that was started with this"),
  ...QUEUE_OPTIONS,
  concurrency: TASK_OPTIONS.concurrency,
  containers: withHelp(TASK_OPTIONS.containers, "go on with fresh or reused ones (default: as before)"),
  /** For a run of `fix` whose folder is elsewhere: the root of its tree. The default is the current folder. */
  cwd: FIX_OPTIONS.cwd,
};

export type ResumeOptions = OptionsOf<typeof RESUME_OPTIONS>;

export const readResumeOptions = reader(RESUME_OPTIONS);
