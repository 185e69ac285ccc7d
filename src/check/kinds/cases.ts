import { z } from "zod";
import { moduleOf } from "../../draft/paths.js";
import { Value } from "../../input/value.js";
import { adapterProgram, showCall, showValue, type Adapter } from "../../languages/adapters/adapter.js";
import { adapterFor } from "../../languages/languages.js";
import type { Ending, Sandbox } from "../../sandbox/sandbox.js";
import type { Case, SuiteOf } from "../../task/task.js";
import { differenceBetween } from "../compare.js";
import { CandidateNote, NOTES_BYTES, type Failure, type Observation, type Trial } from "../observation.js";
import { ReportReader } from "../streams.js";

const Answer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("returned"), value: Value }),
  z.object({ type: z.literal("raised"), classes: z.array(z.string()), message: z.string(), traceback: z.string() }),
]);
type Answer = z.infer<typeof Answer>;

const Report = z.discriminatedUnion("type", [...Answer.options, ...CandidateNote.options]);

/** A right answer's encoding can be longer than the expected one's, as "1.0" is than 1, but not by this much. */
const ENCODING_SLACK = 32;

/** Only the inputs enter the container. Each answer is compared here, as it arrives. */
export async function tryCases(
  sandbox: Sandbox,
  { task, suite: { cases, tolerance }, draft, containerSpec }: Trial<SuiteOf<"cases">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const adapter = adapterFor(task.language);
  const callOf = ({ args }: Case): string => showCall(adapter, task.entry_point, args);
  let answered = 0;

  // A power of two, so that it says next to nothing about the expected values.
  const longestExpected = cases.reduce((most, item) => Math.max(most, JSON.stringify(item).length), 0);
  const largestValue = 2 ** Math.ceil(Math.log2(Math.max(NOTES_BYTES, ENCODING_SLACK * longestExpected)));
  const longestLine = largestValue + NOTES_BYTES;

  const report = new ReportReader(Report, longestLine, (message) => {
    if (message.type !== "returned" && message.type !== "raised") return seen.note(message);

    const item = cases[answered++];
    const failure = item && judge(adapter, item, message, tolerance);

    if (!item) report.broken = true;
    else if (failure) seen.fail({ call: callOf(item), ...failure });
    else seen.passed += 1;
  });

  const job = {
    main: draft.files[0].path,
    module: moduleOf(task),
    entry_point: task.entry_point,
    preamble: task.preamble,
    calls: cases.map(({ args }) => args),
    largest_value: largestValue,
  };

  const reportBytes = longestLine * (cases.length + 1);
  const candidate = adapterProgram(adapter, "candidate", task.limits, { job, files: draft.files, reportBytes });
  const ending = await sandbox.execute(
    { ...containerSpec, candidate, onOutput: seen.listener({ candidate: report }) },
    signal,
  );

  const unanswered = cases[answered];

  if (report.broken) seen.progress = "broken";
  else if (!unanswered && ending.candidate?.code === 0) seen.progress = "finished";
  else if (unanswered && seen.loaded) seen.underWay = { call: callOf(unanswered) };

  return ending;
}

function judge(adapter: Adapter, item: Case, answer: Answer, tolerance: number): Failure | undefined {
  const show = (value: Value): string => showValue(adapter, value);
  const wanted = (): string => ("raises" in item ? `it to raise ${item.raises}` : show(item.returns));

  if (answer.type === "raised") {
    if ("raises" in item && adapter.errors.isKindOf(answer.classes, item.raises)) return undefined;

    const raised = [answer.classes[0], answer.message].filter(Boolean).join(": ");
    return { raised: raised.slice(0, 500), traceback: answer.traceback.slice(-4000), wanted: wanted() };
  }

  const difference = "raises" in item ? { path: [] } : differenceBetween(answer.value, item.returns, tolerance);
  if (!difference) return undefined;

  const returned = show(answer.value);
  const failure: Failure = { returned, wanted: wanted() };

  // In a long value the eye needs help.
  if ("got" in difference && difference.path.length > 0 && returned.length > 60) {
    const place = difference.path.map((step) => `[${show(step)}]`).join("");
    failure.difference = `at ${place}: got ${show(difference.got)}, expected ${show(difference.wanted)}`;
  }

  return failure;
}
