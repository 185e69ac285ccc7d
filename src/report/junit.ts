import XmlBuilder from "fast-xml-builder";
import type { Result } from "../record/results.js";
import { inline, plain } from "../record/wording.js";
import { causeOf } from "./cause.js";
import type { Comparison } from "./comparison.js";
import { shareOf } from "./comparison-outline.js";
import type { Scores } from "./scores.js";

interface TestCase {
  name: string;
  output?: string;
  problem?: { tag: "failure" | "error" | "skipped"; type: string; message: string; details: string };
}

/** A fault of ours is an error and a cancelled sample is skipped, so that neither counts as a failure. */
const TAGS = {
  unsolved: "failure",
  overfit: "failure",
  errored: "error",
  cancelled: "skipped",
  generated: "skipped",
} as const;

export function runAsJunit({ summary, results }: Scores): Iterable<string> {
  const { unsolved, overfit, errored, cancelled, generated = 0 } = summary.outcomes;
  const leftOut = summary.tasks_left_out ?? [];
  const totals = {
    tests: summary.samples + leftOut.length,
    failure: unsolved + overfit,
    error: errored,
    skipped: cancelled + generated + leftOut.length,
  };

  function* cases(): Generator<TestCase> {
    for (const row of results()) {
      const { task_id, sample, outcome, feedback, reason = "" } = row;
      const about = {
        name: summary.samples > summary.tasks ? `${task_id} #${sample}` : task_id,
        output: outputOf(row),
      };
      const details = [reason, feedback].filter(Boolean).join("\n\n");

      yield outcome === "solved"
        ? about
        : { ...about, problem: { tag: TAGS[outcome], type: outcome, message: causeOf(row), details } };
    }
    for (const { task_id, reason } of leftOut) yield skippedCase(task_id, reason);
  }

  return junit(summary.run, cases(), totals, summary.seconds);
}

function skippedCase(name: string, message: string): TestCase {
  return { name, problem: { tag: "skipped", type: "", message, details: "" } };
}

function outputOf({ score, citations }: Result): string {
  const sources = (citations ?? []).map(({ url, title }) => inline(`Cited: ${title} ${url ?? ""}`));

  return [...(score === undefined ? [] : [`Score: ${score} of 5`]), ...new Set(sources)].join("\n");
}

/** A task fails if it regressed, which makes a comparison a gate. */
export function comparisonAsJunit({ before, after, tasks, left_out }: Comparison): Iterable<string> {
  const compared = tasks.map((task): TestCase => {
    const message = `solved ${shareOf(task.before)} before, and ${shareOf(task.after)} now`;
    const problem = { tag: "failure", type: "regressed", message, details: "" } as const;

    return { name: task.task_id, problem: task.change === "regressed" ? problem : undefined };
  });

  const skipped = Object.entries(left_out).flatMap(([message, ids]) => ids.map((name) => skippedCase(name, message)));

  const failure = compared.filter(({ problem }) => problem).length;
  const totals = { tests: compared.length + skipped.length, failure, error: 0, skipped: skipped.length };

  return junit(`${before.run} against ${after.run}`, [...compared, ...skipped], totals, after.seconds);
}

function* junit(
  name: string,
  cases: Iterable<TestCase>,
  { tests, failure, error, skipped }: Record<"tests" | "failure" | "error" | "skipped", number>,
  seconds: number,
): Generator<string> {
  const totals = { "@tests": tests, "@failures": failure, "@errors": error, "@time": seconds };
  const builder = new XmlBuilder({
    attributeNamePrefix: "@",
    ignoreAttributes: false,
    suppressBooleanAttributes: false,
    suppressEmptyNode: true,
    format: true,
  });

  // The cases are written one by one, where the frame has an empty one.
  const [start = "", end = ""] = builder
    .build({
      "?xml": { "@version": "1.0", "@encoding": "UTF-8" },
      testsuites: {
        "@name": "tillgreen",
        ...totals,
        testsuite: { "@name": name, ...totals, "@skipped": skipped, testcase: "" },
      },
    })
    .split(/ *<testcase\/>\n/);

  yield start;
  for (const testCase of cases) yield `    ${builder.build({ testcase: elementOf(testCase) })}`;
  yield end;
}

function elementOf({ name, problem, output }: TestCase): object {
  const attributes = { "@classname": "tillgreen", "@name": inline(name) };
  const printed = output ? { "system-out": output } : {};
  if (!problem) return { ...attributes, ...printed };

  const { tag, type, message, details } = problem;
  const body = tag === "skipped" ? {} : { "@type": type, "#text": plain(details) };

  return { ...attributes, [tag]: { "@message": inline(message), ...body }, ...printed };
}
