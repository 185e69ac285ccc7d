import { z } from "zod";

export const Verdict = z.enum([
  "passed",
  "failed",
  "crashed",
  "compile_error",
  "timeout",
  "memory_limit",
  "output_limit",
]);
export type Verdict = z.infer<typeof Verdict>;

export const Trust = z.enum(["sealed", "shared", "judged"]);
export type Trust = z.infer<typeof Trust>;

export const TestResult = z.object({ name: z.string(), verdict: z.enum([...Verdict.options, "skipped"]) });
export type TestResult = z.infer<typeof TestResult>;

/** What running one candidate against one suite showed. */
export const CheckResult = z.object({
  verdict: Verdict,
  trust: Trust,

  /** What failed, for a person or a model. It quotes no test beyond the assertions that failed. */
  feedback: z.string(),

  /** Of the cases, test functions or top-level assertions. It ranks failed attempts. Format 1 has no total. */
  tests_passed: z.number(),
  tests_total: z.number().optional(),

  /** A program ended well on a case that has no checker, and printed something else than was expected. */
  other_output: z.boolean().optional(),

  /** The sealed run was followed by one in a single process. */
  second_run: z.boolean().optional(),

  /** It passed there and not sealed, and the operation that differed. */
  disputed: z.boolean().optional(),
  dispute: z.string().optional(),

  /** Of each `stdio` case, or each test that a command's runner named, up to a thousand. No model sees it. */
  tests: z.array(TestResult).optional(),

  /** From `fix`: tests that both passed and failed on this very draft. */
  flaky: z.array(z.string()).optional(),

  /** From the first check of `fix`: the names of all that failed, and of all that passed if that matters. */
  names: z
    .object({
      failed: z.array(z.string()),
      passed: z.array(z.string()).optional(),
      failed_alone: z.array(z.string()).optional(),
    })
    .optional(),

  /** For a repository: how many tests the runner knew of, and how many of those it skipped. */
  counts: z.object({ tests: z.number(), skipped: z.number() }).optional(),

  /** A command passed with no results that we could read. */
  exit_status_only: z.boolean().optional(),

  /** The time charged, and the peak memory of the largest process in bytes. */
  seconds: z.number(),
  memory: z.number(),
});
export type CheckResult = z.infer<typeof CheckResult>;
