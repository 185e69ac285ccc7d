import { z } from "zod";
import { StoredFile } from "../../draft/stored-files.js";
import { StoredMustPass, StoredReach } from "../command/must-pass.js";

export const LogFormat = z.enum(["pytest", "django", "sympy"]);
export type LogFormat = z.infer<typeof LogFormat>;

/** How the tests did before a draft, or with a right one. A pass may not leave any of them out. */
export const Baseline = z.object({
  tests: z.number(),
  skipped: z.number(),
  failed: z.array(z.string()),
  /** Stored only with `must_pass`, where other tests may go on failing. */
  passed: z.array(z.string()).optional(),
  /** Those of `failed` that also failed when they ran without the others. */
  failed_alone: z.array(z.string()).optional(),
});
export type Baseline = z.infer<typeof Baseline>;

/** A command that is run in a task's repository, with a draft's changes. */
export const RepositorySuite = z.object({
  kind: z.literal("repository"),
  command: z.string(),

  /** Hidden tests, which are laid over the draft. */
  files: z.array(StoredFile),
  must_pass: StoredMustPass,
  reach: StoredReach,
  baseline: Baseline.optional(),

  /** SWE-bench's rules. The hidden tests are a patch, results are read from the log, and these must pass or skip. */
  swe_bench: z.object({ test_patch: z.string(), log: LogFormat, must_not_fail: z.array(z.string()) }).optional(),

  /**
   * The rules of `fix`. The sample's first attempt is the baseline, touching a protected file fails, and a pass is
   * confirmed by repeats. With `must_pass`, other tests may fail only if they never passed.
   */
  is_repair: z.boolean().optional(),
});
export type RepositorySuite = z.infer<typeof RepositorySuite>;
