// What a request may hold, and what a reply does. Nothing here can name a file, a URL or a command of the server's.
// The library checks the values, as it does those of the command line.

import { z } from "zod";
import { CheckResult, Verdict } from "../check/verdict.js";
import { declaredIn, withHelp } from "../commands/options/option.js";
import { CHECK_OPTIONS } from "../commands/options/check.js";
import { LIMIT_OPTIONS } from "../commands/options/common.js";
import { EXEC_OPTIONS } from "../commands/options/exec.js";
import { RESUME_OPTIONS } from "../commands/options/resume.js";
import { RUN_OPTIONS } from "../commands/options/run.js";
import { COMMAND_OPTIONS, SESSION_OPTIONS } from "../commands/options/session.js";
import { fields } from "../input/fields.js";
import { Containers } from "../loop/settings.js";
import { RunState } from "../record/folder.js";
import { Result } from "../record/results.js";
import { Summary } from "../record/summary.js";
import { ErrorReply } from "./refusal.js";

const text = z.string().optional();
const texts = z.record(z.string(), z.string());
const content = z.union([z.string(), z.strictObject({ base64: z.base64() })], 'must be text, or {"base64": "..."}');
const row = z.record(z.string(), z.unknown());
const rows = z.array(row).min(1, "is empty");
const task = row.describe("A task as in a task file, or a row of a dataset. It cannot name a file or a folder");

/** An option's name in a request. */
export function fieldFor(option: string): string {
  return option.replace(/[A-Z]/g, "_$&").toLowerCase();
}

/** The fields for those of a command's options that a request may give. */
function sent(shape: z.ZodRawShape): Record<string, z.ZodOptional<z.ZodUnknown>> {
  const options = declaredIn(shape).filter(({ isSent }) => isSent);

  return Object.fromEntries(
    options.map(({ name, schema, help }) => {
      const { $schema: _dialect, ...type } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });

      return [
        fieldFor(name),
        z
          .unknown()
          .meta({ ...type, description: help })
          .optional(),
      ];
    }),
  );
}

const FRESH_ON_REQUEST = "fresh for a new container each, even where the server's operator allows reused ones";

const { containers, dataset, stopAtFirstFailure, trust } = CHECK_OPTIONS;

/** Those of a request that waits for its verdicts. */
export const BATCH_OPTIONS = {
  ...LIMIT_OPTIONS,
  containers: withHelp(containers, FRESH_ON_REQUEST),
  dataset,
  stopAtFirstFailure,
  trust,
};

export const ExecRequest = fields({
  code: z.string(),

  stdin: content.optional(),
  args: z.array(z.string()).optional(),
  files: z
    .record(z.string(), content)
    .optional()
    .describe("Further files: each one's content by its path in the sandbox"),
  ...sent(EXEC_OPTIONS),
  containers: Containers.optional().describe(FRESH_ON_REQUEST),
});

export const SessionRequest = fields(sent(SESSION_OPTIONS));

export const CommandRequest = fields({ code: z.string(), ...sent(COMMAND_OPTIONS) });

export const CheckRequest = fields({
  task: task.optional(),
  task_id: z.union([z.string(), z.number()]).optional().describe("In place of task, one of the server's --tasks"),
  solution: text.describe("A whole program, or a model's reply that holds one. Give this, completion, files or patch"),
  completion: text.describe("The same, or what continues a dataset's prompt"),
  files: texts.optional(),
  patch: text.describe("For a task with a repository"),
  ...sent(BATCH_OPTIONS),
});

export const BatchRequest = fields({
  tasks: z.array(task).optional().describe("Those that are not among the server's --tasks"),
  samples: z.array(row.describe("A task_id, and a solution, a completion, files or a patch")),
  ...sent(BATCH_OPTIONS),
});

export const RunRequest = fields({
  tasks: z.array(task).min(1, "is empty"),
  samples: z
    .union([z.number(), rows], "must be a number, or a list of ready-made samples")
    .optional()
    .describe("How many goes at each task, or ready-made samples to score with no model"),
  replay: rows.optional().describe("The rows of a recording"),
  ...sent(RUN_OPTIONS),
});

export const ResumeRequest = fields(sent(RESUME_OPTIONS));

const [OFFSET, LIMIT] = ["must be a whole number", "must be a whole number from 1 to 10000"];

export const Page = fields({
  offset: z.coerce.number(OFFSET).int(OFFSET).min(0, OFFSET).default(0),
  limit: z.coerce.number(LIMIT).int(LIMIT).min(1, LIMIT).max(10_000, LIMIT).default(1000),
});

export const CheckReply = CheckResult.extend({
  passed: z.boolean().describe("It passed the tests, and the holdout if there is one"),
  holdout_verdict: Verdict.nullable(),
  image: z.string(),
  metadata: z.unknown().optional().describe("The task's"),
});
export type CheckReply = z.infer<typeof CheckReply>;

const nothing = z.null();

const BatchRow = z.union([
  CheckReply.extend({ task_id: z.string() }),
  ErrorReply.extend({
    task_id: z.string(),
    passed: nothing,
    verdict: nothing,
    trust: nothing,
    tests_passed: nothing,
    tests_total: nothing,
  }).describe("A sample that has no verdict, which is no failure of the candidate's"),
]);
export type BatchRow = z.infer<typeof BatchRow>;

export const BatchReply = z.object({ results: z.array(BatchRow).describe("In the samples' order") });

export const RunRow = z.object({
  id: z.string(),
  created: z.string(),
  command: z.string(),
  samples: z.number(),
  state: RunState.describe("A halted run has not ended, and nobody is driving it"),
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
