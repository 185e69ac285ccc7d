// What a request may hold, and what a reply does. Nothing here can name a file, a URL or a command of the server's.
// The library checks the values, as it does those of the command line.

import { z } from "zod";
import { CheckResult, Verdict } from "../check/verdict.js";
import { fields } from "../input/fields.js";
import { Language } from "../languages/languages.js";
import { Containers, Effort, Strategy } from "../loop/settings.js";
import { RunState } from "../record/folder.js";
import { Result } from "../record/results.js";
import { Summary } from "../record/summary.js";

const amount = z.union([z.number(), z.string()], "must be a number, or text as on the command line").optional();
const text = z.string().optional();
const texts = z.record(z.string(), z.string());
const row = z.record(z.string(), z.unknown());
const rows = z.array(row).min(1, "is empty");
const task = row.describe("A task as in a task file, or a row of a dataset. It cannot name a file or a folder");

const limits = { timeout: amount, memory: amount, cpus: amount };

const budgets = { max_attempts: amount, max_tokens: amount, max_cost: amount, token_budget: amount };

export const ExecRequest = fields({
  code: z.string(),
  language: Language.optional(),
  stdin: text,
  args: z.array(z.string()).optional(),
  files: texts.optional().describe("Further files: each one's text by its path in the sandbox"),
  image: text,
  packages: z.array(z.string()).optional(),
  ...limits,
});

export const CheckRequest = fields({
  task,
  solution: text.describe("A whole program. Give this, completion or files"),
  completion: text.describe("What continues a dataset's prompt"),
  files: texts.optional(),
  ...limits,
});

const containers = Containers.optional().describe(
  "A new one for each check, as by default, or reused, which is faster and keeps candidates less far apart",
);

export const RunRequest = fields({
  tasks: z.array(task).min(1, "is empty"),
  samples: z
    .union([z.number(), rows], "must be a number, or a list of ready-made samples")
    .optional()
    .describe("How many goes at each task, or ready-made samples to score with no model"),
  replay: rows.optional().describe("The rows of a recording"),
  model: text,
  critic_model: text,
  judge_model: text,
  strategy: Strategy.optional(),
  effort: Effort.optional(),
  critic_effort: Effort.optional(),
  temperature: amount,
  bare_drafts: z.boolean().optional(),
  min_score: amount,
  prices: z.record(z.string(), z.record(z.string(), z.number())).optional(),
  ...budgets,
  ...limits,
  containers,
  only: z.union([z.string(), z.array(z.string())]).optional(),
  limit: amount,
  trust: z.literal("sealed").optional().describe("Refuses the tasks whose pass could be forged"),
  k: z.array(z.number()).optional(),
  min_pass_rate: amount,
});

export const ResumeRequest = fields({ hint: text, ...budgets, containers });

const [OFFSET, LIMIT] = ["must be a whole number", "must be a whole number from 1 to 10000"];

export const Page = fields({
  offset: z.coerce.number(OFFSET).int(OFFSET).min(0, OFFSET).default(0),
  limit: z.coerce.number(LIMIT).int(LIMIT).min(1, LIMIT).max(10_000, LIMIT).default(1000),
});

export const CheckReply = CheckResult.extend({
  passed: z.boolean().describe("It passed the tests, and the holdout if there is one"),
  holdout_verdict: Verdict.nullable(),
  image: z.string(),
});

export const RunRow = z.object({
  id: z.string(),
  created: z.string(),
  command: z.string(),
  samples: z.number(),
  state: RunState.describe("A halted run has not ended, and nobody is carrying it"),
  status: Summary.shape.status,
  problem: z.string().optional().describe("Why it is halted, or has to wait"),
});
export type RunRow = z.infer<typeof RunRow>;

export const RunReply = RunRow.extend({ summary: Summary.describe("The totals so far") });

const paged = { next_offset: z.number().nullable().describe("Null on the last page") };

export const RunsReply = z.object({ runs: z.array(RunRow), ...paged });
export const ResultsReply = z.object({ results: z.array(Result), ...paged });

export const HealthReply = z.object({
  status: z.literal("ok"),
  workers: z.object({ check: z.number(), model: z.number() }),
});
