import { z } from "zod";
import { Assignment, NAME, topNameOf } from "../../draft/assignment.js";
import { moduleOf } from "../../draft/paths.js";
import { messageOf } from "../../errors.js";
import type { BlobSource } from "../../input/blob.js";
import { fields } from "../../input/fields.js";
import { toValue, Value } from "../../input/value.js";
import { type Adapter, adapterProgram, showCall, showValue } from "../../languages/adapters/adapter.js";
import { adapterFor, isScripting } from "../../languages/languages.js";
import type { Sandbox } from "../../sandbox/sandbox.js";
import { caseList, countOf, eachCase, sizesOf } from "../case-list.js";
import { asPythonCompares, differenceBetween, PythonEquality } from "../compare.js";
import { CandidateNote, type Failure, NOTES_BYTES, Observation, type Observed } from "../observation.js";
import { ReportReader } from "../streams.js";
import type { Kind, SuiteReading, Trial } from "./kind.js";
import { importInstructions, problemWithRoom, tolerance, VALUES_STAY_OUTSIDE } from "./parts.js";

export const Case = z.union([
  z.object({ args: z.array(Value), raises: z.string() }),
  z.object({ args: z.array(Value), returns: Value, or_returns: z.array(Value).optional() }),
]);

export type Case = z.infer<typeof Case>;

/** All but the first three keys are for the rules of a benchmark. */
export const CasesSuite = z.object({
  kind: z.literal("cases"),
  cases: caseList(Case),
  tolerance: z.number(),
  equality: PythonEquality.optional(),
  /** The time limit is for each case, and not for all. */
  times_each_case: z.boolean().optional(),
  /** One instance of the entry point's class serves all cases. */
  one_instance: z.boolean().optional(),
  /** What is called if a Python solution does not have the entry point. */
  other_entry_point: z.string().optional(),
});
export type CasesSuite = z.infer<typeof CasesSuite>;

const writtenValue = z.unknown().transform((data, context): Value => {
  try {
    return toValue(data);
  } catch (error) {
    context.addIssue({ code: "custom", message: messageOf(error) });
    return z.NEVER;
  }
});

const writtenCase = fields({
  args: z
    .array(writtenValue, { error: "must be a list with one item for each argument, such as [2, 3]" })
    .describe("One item for each argument"),
  returns: writtenValue.optional().describe("The expected value"),
  raises: z
    .string()
    .transform((name) => name.replace(/^[\w.]+\./, ""))
    .pipe(z.string().regex(NAME, "must be the name of an exception class, such as ValueError"))
    .optional()
    .describe("The name of the expected exception's class"),
})
  .meta({ oneOf: [{ required: ["returns"] }, { required: ["raises"] }] })
  .transform(({ args, returns, raises }, context): Case => {
    if (raises !== undefined && returns === undefined) return { args, raises };
    if (returns !== undefined && raises === undefined) return { args, returns };

    context.addIssue({ code: "custom", message: 'needs exactly one of "returns" and "raises"' });
    return z.NEVER;
  });

/** Calls of the entry point, each with what it must return or raise. */
export const casesKind: Kind<CasesSuite> = {
  keys: {
    cases: z.array(writtenCase).min(1).describe("Calls of the entry point, in Python, JavaScript or TypeScript"),
  },
  suits: ({ language }) => isScripting(language),
  options: { tolerance },
  read: readCases,
  needs: "adapter",
  instructions: importInstructions,
  trust: () => VALUES_STAY_OUTSIDE,
  total: ({ cases }) => countOf(cases),
  problemWithSize: ({ cases }, { limits, preamble }) =>
    problemWithRoom(
      sizesOf(cases, sizeOf).all_inputs + Buffer.byteLength(JSON.stringify(preamble)),
      limits,
      "candidate",
    ),
  contradictions,
  warmStart: (_suite, { language, limits }) => ({ candidate: adapterFor(language).command("candidate", limits) }),
  run: tryCases,
};

async function readCases(reading: SuiteReading): Promise<CasesSuite> {
  const adapter = adapterFor(reading.task.language);
  const native = (given: Value): Value => {
    try {
      return adapter.native(given);
    } catch (error) {
      throw reading.refuse(messageOf(error));
    }
  };
  const nativeCase = writtenCase.transform((item): Case => {
    const args = item.args.map(native);

    return "raises" in item ? { args, raises: item.raises } : { args, returns: native(item.returns) };
  });

  const cases = await reading.keep(reading.each("cases", nativeCase), sizeOf);
  reading.assertHasEntryPoint();

  return { kind: "cases", cases, ...reading.parse({ tolerance }) };
}

export function sizeOf(item: Case): { input: number; output: number } {
  const input = Buffer.byteLength(JSON.stringify(item.args)) + 1;

  // An answer may quote the arguments.
  return { input, output: input + JSON.stringify("raises" in item ? item.raises : item.returns).length };
}

const Answer = z.discriminatedUnion("type", [
  z.object({ type: z.literal("returned"), value: Value }),
  z.object({ type: z.literal("raised"), classes: z.array(z.string()), message: z.string(), traceback: z.string() }),
]);
type Answer = z.infer<typeof Answer>;

const Report = z.discriminatedUnion("type", [...Answer.options, ...CandidateNote.options]);

/** A right answer's encoding can be longer than the expected one's, as "1.0" is than 1, but not by this much. */
const ENCODING_SLACK = 32;

/** In seconds, however many cases have a time limit of their own. */
const LONGEST_CHECK = 86_400;

/** Only the inputs enter the container. Each answer is compared here, as it arrives. */
async function tryCases(
  sandbox: Sandbox,
  { task, suite, draft, containerSpec, source, stopsAtFailure = false }: Trial<CasesSuite>,
  signal?: AbortSignal,
): Promise<Observed> {
  const cases: Case[] = [];
  for await (const item of eachCase(suite.cases, Case, source)) cases.push(item);

  const seen = new Observation();
  const adapter = adapterFor(task.language);
  const callOf = ({ args }: Case): string => showCall(adapter, task.entry_point, args);
  let answered = 0;

  // A power of two, so that it says next to nothing about the expected values.
  const longestExpected = sizesOf(suite.cases, sizeOf).largest_output;
  const largestValue = 2 ** Math.ceil(Math.log2(Math.max(NOTES_BYTES, ENCODING_SLACK * longestExpected)));
  const longestLine = largestValue + NOTES_BYTES;

  const isToStop = (): boolean => stopsAtFailure && seen.failed > 0;

  const report = new ReportReader(Report, longestLine, (message) => {
    if (isToStop()) return;
    if (message.type !== "returned" && message.type !== "raised") return seen.note(message);

    const item = cases[answered++];
    const failure = item && judge(adapter, item, message, suite);

    if (!item) report.broken = true;
    else if (failure) seen.fail({ call: callOf(item), ...failure });
    else seen.passed += 1;
  });

  const job = {
    main: draft.files[0].path,
    module: moduleOf(task),
    entry_point: topNameOf(task.entry_point),
    targets: [task.entry_point, suite.other_entry_point].flatMap((path) => (path ? [path.split(".")] : [])),
    one_instance: suite.one_instance ?? false,
    preamble: task.preamble,
    calls: cases.map(({ args }) => args),
    largest_value: largestValue,
  };

  const reportBytes = longestLine * (cases.length + 1);
  const candidate = adapterProgram(adapter, "candidate", task.limits, { job, files: draft.files, reportBytes });
  const laps = suite.times_each_case
    ? { seconds: Math.min(cases.length * task.limits.timeout, LONGEST_CHECK) }
    : undefined;
  const ending = await sandbox.execute(
    { ...containerSpec, candidate, laps, isToStop, onOutput: seen.listener({ candidate: report }) },
    signal,
  );

  // What it did after that failure, and how it was ended, are no part of the verdict.
  if (isToStop()) {
    seen.progress = "finished";
    return { seen, ending: { ...ending, limit: null, candidate: { code: 0, signal: 0 } } };
  }

  const unanswered = cases[answered];

  if (report.broken) seen.progress = "broken";
  else if (!unanswered && ending.candidate?.code === 0) seen.progress = "finished";
  else if (unanswered && seen.loaded) seen.underWay = { call: callOf(unanswered) };

  return { ending, seen };
}

function judge(
  adapter: Adapter,
  item: Case,
  answer: Answer,
  { tolerance: allowed, equality }: CasesSuite,
): Failure | undefined {
  const show = (value: Value): string => showValue(adapter, value);
  const wanted = (): string => ("raises" in item ? `it to raise ${item.raises}` : show(item.returns));

  if (answer.type === "raised") {
    if ("raises" in item && adapter.errors.isKindOf(answer.classes, item.raises)) return undefined;

    const raised = [answer.classes[0], answer.message].filter(Boolean).join(": ");
    return { raised: raised.slice(0, 500), traceback: answer.traceback.slice(-4000), wanted: wanted() };
  }

  const differenceFrom = (right: Value): ReturnType<typeof differenceBetween> =>
    equality
      ? differenceBetween(asPythonCompares(answer.value, equality), asPythonCompares(right, equality), allowed)
      : differenceBetween(answer.value, right, allowed);

  const difference = "raises" in item ? { path: [] } : differenceFrom(item.returns);
  if (!difference || ("returns" in item && item.or_returns?.some((other) => !differenceFrom(other)))) return undefined;

  const returned = show(answer.value);
  const failure: Failure = { returned, wanted: wanted() };

  // In a long value the difference is hard to spot, so its place is named.
  if ("got" in difference && difference.path.length > 0 && returned.length > 60) {
    const place = difference.path.map((step) => `[${show(step)}]`).join("");
    failure.difference = `at ${place}: got ${show(difference.got)}, expected ${show(difference.wanted)}`;
  }

  return failure;
}

/** A call that is repeated thousands of times is compared with its first few repetitions only. */
const MOST_COMPARED = 20;

async function contradictions(
  task: Assignment,
  suites: readonly [string, CasesSuite][],
  source: BlobSource,
): Promise<string[]> {
  const adapter = adapterFor(task.language);
  const expectation = (item: Case): string =>
    "raises" in item ? `raise ${item.raises}` : `return ${showValue(adapter, item.returns)}`;
  const earlier = new Map<string, { place: string; item: Case; allowed: number }[]>();
  const found: string[] = [];

  for (const [name, { cases, tolerance: allowed }] of suites) {
    let index = 0;

    for await (const item of eachCase(cases, Case, source)) {
      const place = `${name}.cases[${index++}]`;
      // A function can tell 1 from 1.0, and the order of a dict, so only arguments that are written alike are the same.
      const key = JSON.stringify(item.args);
      const sameCall = earlier.get(key) ?? [];
      const rival = sameCall.find((other) => !areCompatible(adapter, other.item, item, other.allowed + allowed));

      if (rival) {
        const call = showCall(adapter, task.entry_point, item.args);
        found.push(
          `${rival.place} wants ${call} to ${expectation(rival.item)}, but ${place} wants it to ${expectation(item)}`,
        );
      }
      if (sameCall.length < MOST_COMPARED) earlier.set(key, [...sameCall, { place, item, allowed }]);
    }
  }

  return found;
}

function areCompatible({ errors }: Adapter, a: Case, b: Case, allowed: number): boolean {
  if ("returns" in a && "returns" in b) return !differenceBetween(a.returns, b.returns, allowed);
  if ("raises" in a && "raises" in b) return errors.canBeBoth(a.raises, b.raises);

  return false;
}
