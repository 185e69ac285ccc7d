import { z } from "zod";
import type { Ending, Sandbox } from "../sandbox/sandbox.js";
import { TillgreenError } from "../task/errors.js";
import type { SuiteOf } from "../task/task.js";
import { adapterProgram } from "./languages/adapter.js";
import { adapterFor } from "./languages/languages.js";
import { CandidateNote, Failure, NOTES_BYTES, type Observation, type Trial } from "./observation.js";
import { ReportReader } from "./streams.js";

const End = z.object({
  type: z.literal("end"),
  how: z.enum(["finished", "invalid", "closed", "broken", "interrupted"]),
  used: z.boolean(),
  passed: z.number(),
  failed: z.number(),
  problem: z.string(),
});

const TestsReport = z.discriminatedUnion("type", [
  Failure.extend({ type: z.literal("failure") }),
  Failure.extend({ type: z.literal("under_way") }),
  End,
]);

/** The tests run as another user than the candidate, and call it through stand-ins. */
export async function tryCode(
  sandbox: Sandbox,
  { task, suite, draft, enclosure }: Trial<SuiteOf<"code">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  let end: z.infer<typeof End> | undefined;

  const testsReport = new ReportReader(TestsReport, NOTES_BYTES, (message) => {
    if (message.type === "end") end = message;
    else if (message.type === "failure") seen.fail(message);
    else seen.underWay = message;
  });
  const candidateReport = new ReportReader(CandidateNote, NOTES_BYTES, (note) => seen.note(note));

  const { entry_point, preamble, language, prompt, limits } = task;
  const adapter = adapterFor(language);
  const job = { main: draft.files[0].path, entry_point, preamble };

  const ending = await sandbox.execute(
    {
      ...enclosure,
      candidate: adapterProgram(adapter, "candidate", limits, { job, files: draft.files, reportBytes: NOTES_BYTES }),
      tests: adapterProgram(adapter, "tests", limits, {
        job: { entry_point, preamble, language, prompt, code: suite.code },
        reportBytes: 4 * NOTES_BYTES,
      }),
      onOutput: seen.listener({ candidate: candidateReport, tests: testsReport }),
    },
    signal,
  );

  if (end?.how === "invalid") {
    throw new TillgreenError(`The tests of ${JSON.stringify(task.id)} cannot be run: ${end.problem}. Correct them.`);
  }

  conclude(end, testsReport.broken, ending, entry_point, seen);
  return ending;
}

function conclude(
  end: z.infer<typeof End> | undefined,
  isGarbled: boolean,
  { tests, limit }: Ending,
  entryPoint: string,
  seen: Observation,
): void {
  seen.passed = end?.passed ?? 0;
  seen.failed = Math.max(seen.failed, end?.failed ?? 0);

  if (end?.how === "broken") seen.progress = "broken";

  if (end?.how === "finished" && !isGarbled) {
    seen.progress = "finished";

    if (seen.failed === 0 && tests?.code !== 0) seen.fail({ error: `the tests exited with ${tests?.code}` });
    if (seen.failed === 0 && !end.used) seen.fail({ error: `the tests never called ${entryPoint}` });
  }

  if (!end && tests && !limit) {
    seen.underWay = { error: `the tests ended with status ${tests.code} before they were done` };
  }
}
