// One run of a test program: sealed from the solution, or in its process.

import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Assignment } from "../../draft/assignment.js";
import type { Draft } from "../../draft/draft.js";
import { moduleOf, steersRunner } from "../../draft/paths.js";
import { unstored } from "../../draft/stored-files.js";
import { TillgreenError } from "../../errors.js";
import { adapterProgram } from "../../languages/adapters/adapter.js";
import { adapterFor } from "../../languages/languages.js";
import type { Ending, Programs } from "../../sandbox/sandbox.js";
import { CandidateNote, Failure, NOTES_BYTES, Observation } from "../observation.js";
import { ReportReader } from "../streams.js";
import { CodeSuite, TestPlan } from "./suite.js";

const End = z.object({
  type: z.literal("end"),
  how: z.enum(["finished", "invalid", "refused", "closed", "broken", "interrupted"]),
  problem: z.string(),
  passed: z.int(),
  failed: z.int(),
  token: z.string(),

  /** From a sealed run: that nothing was converted or held behind a handle, and the methods that could be called. */
  faithful: z.boolean().optional(),
  methods: z.array(z.string()).optional(),
});
type End = z.infer<typeof End>;

const TestsReport = z.discriminatedUnion("type", [
  Failure.extend({ type: z.literal("failure") }),
  Failure.extend({ type: z.literal("under_way") }),
  z.object({ type: z.literal("passed") }),
  z.object({ type: z.literal("lap") }),
  z.object({ type: z.literal("collected"), names: z.array(z.string()) }),
  End,
]);

const SharedReport = z.discriminatedUnion("type", [...TestsReport.options, ...CandidateNote.options]);

/** Room for the names of very many tests. */
const REPORT_BYTES = 16 * NOTES_BYTES;

export interface Witnessed {
  ending: Ending;
  seen: Observation;
  end: End | undefined;

  /** The tests, if they were only to be listed. */
  collected: string[];
}

export interface CodeRun {
  execute: (programs: Programs) => Promise<Ending>;
  task: Assignment;
  suite: CodeSuite;
}

/** What the tests may do with the solution's objects. While a reference runs, `learn` has its methods noted. */
export type Rules = Pick<TestPlan, "classes" | "methods"> & { learn?: boolean; most_crossings?: number };

/** The tests run as another user than the candidate, and call it through stand-ins. */
export async function runSealed(codeRun: CodeRun, draft: Draft, rules: Rules): Promise<Witnessed> {
  const { execute, task, suite } = codeRun;
  const { job, witnessed, onMessage, isToHurry, finish } = prepare(codeRun, false);
  const { seen } = witnessed;

  const reports = {
    tests: new ReportReader(TestsReport, NOTES_BYTES, onMessage),
    candidate: new ReportReader(CandidateNote, NOTES_BYTES, onMessage),
  };

  const { classes, methods, learn = false, most_crossings = null } = rules;
  const { module, entry_point, preamble } = job;
  const adapter = adapterFor(task.language);

  const ending = await execute({
    candidate: adapterProgram(adapter, "candidate", task.limits, {
      job: { main: draft.files[0].path, module, entry_point, preamble },
      files: draft.files,
      reportBytes: NOTES_BYTES,
    }),
    tests: adapterProgram(adapter, "tests", task.limits, {
      job: { ...job, classes, methods, learn, most_crossings },
      files: suite.files?.map(unstored),
      reportBytes: REPORT_BYTES,
    }),
    laps: lapsOf(suite),
    onOutput: seen.listener(reports),
    isToHurry,
  });

  if (witnessed.end?.how === "invalid") {
    throw new TillgreenError(
      `The tests of ${JSON.stringify(task.id)} cannot be run: ${witnessed.end.problem}. Correct them.`,
    );
  }
  if (!witnessed.end && ending.tests && !ending.limit) {
    seen.underWay = { error: `the tests ended with status ${ending.tests.code} before they were done` };
  }

  return finish(ending, ending.tests?.code, reports.tests.broken);
}

/** The tests run in the candidate's process, beside their files, which are root's. With `collect` they are only listed. */
export async function runShared(codeRun: CodeRun, draft: Draft | undefined, collect = false): Promise<Witnessed> {
  const { execute, task, suite } = codeRun;
  const { job, witnessed, onMessage, isToHurry, finish } = prepare(codeRun, collect);

  const report = new ReportReader(SharedReport, collect ? REPORT_BYTES : NOTES_BYTES, onMessage);
  const files = draft?.files.filter(({ path }, at) => at === 0 || task.language !== "python" || !steersRunner(path));
  const paths = files?.map(({ path }) => path) ?? [];

  const ending = await execute({
    exposesTests: true,
    fixed: suite.files?.map(unstored),
    candidate: adapterProgram(adapterFor(task.language), "shared", task.limits, {
      job: {
        ...job,
        main: paths[0] ?? null,
        paths,
        has_files: Boolean(suite.files?.length),
        test_class: suite.test_class,
      },
      files,
      reportBytes: REPORT_BYTES,
    }),
    laps: lapsOf(suite),
    onOutput: witnessed.seen.listener({ candidate: report }),
    isToHurry,
  });

  if (witnessed.end?.how === "invalid")
    witnessed.seen.fail({ error: `The tests cannot be run: ${witnessed.end.problem}` });
  return finish(ending, ending.candidate?.code, report.broken);
}

function lapsOf({ all_laps }: CodeSuite): Programs["laps"] {
  return all_laps === undefined ? undefined : { seconds: all_laps };
}

interface Prepared {
  job: Pick<Assignment, "entry_point" | "preamble"> & { module: string } & Record<string, unknown>;
  witnessed: Omit<Witnessed, "ending">;
  onMessage: (message: z.infer<typeof SharedReport>) => void;
  isToHurry: () => boolean;
  finish: (ending: Ending, exitCode: number | undefined, isGarbled: boolean) => Witnessed;
}

function prepare({ task, suite }: CodeRun, collect: boolean): Prepared {
  const { entry_point, preamble, language } = task;
  const seen = new Observation();
  const witnessed: Prepared["witnessed"] = { seen, end: undefined, collected: [] };

  // A solution that shares the tests' process cannot close the run just by writing to the descriptor.
  const token = randomUUID();

  // Where a plain run would have ended, the rest only adds to a count. A test that hangs there is not waited for.
  let hurriedAt = 0;
  const isToHurry = (): boolean => {
    const [before, done] = [hurriedAt, seen.passed + seen.failed];
    if (seen.failures[0]?.ends_program) hurriedAt = done;

    return hurriedAt > before;
  };

  const onMessage: Prepared["onMessage"] = (message) => {
    if (message.type === "end") witnessed.end = message.token === token ? message : undefined;
    else if (message.type === "failure") seen.fail(message);
    else if (message.type === "under_way") seen.underWay = message;
    else if (message.type === "passed") seen.passed += 1;
    else if (message.type === "collected") witnessed.collected = message.names;
    else if (message.type !== "lap") seen.note(message);
  };

  const finish: Prepared["finish"] = (ending, exitCode, isGarbled) => {
    const { end } = witnessed;
    seen.passed = end?.passed ?? seen.passed;
    seen.failed = Math.max(seen.failed, end?.failed ?? 0);

    if (end?.how === "broken" || (isGarbled && !ending.limit)) seen.progress = "broken";
    else if (end && ["finished", "refused", "invalid"].includes(end.how)) seen.progress = "finished";

    if (end?.how === "refused") {
      seen.fail({
        ...seen.underWay,
        error: `The tests run in another process, and this cannot cross: ${end.problem}.`,
      });
      seen.underWay = undefined;
    }
    if (seen.progress === "finished" && seen.failed === 0 && exitCode !== 0) {
      seen.fail({ error: `the tests exited with ${exitCode}` });
    }

    return { ...witnessed, ending };
  };

  const job = { module: moduleOf(task), entry_point, preamble, language, code: suite.code, collect, token };
  return { job, witnessed, onMessage, isToHurry, finish };
}
