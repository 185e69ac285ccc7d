// What the tests, the critic, the judge and research each had to say.

import type { VNode } from "preact";
import type { CheckResult } from "../../check/verdict.js";
import { showSeconds } from "../../record/wording.js";
import type { Critique } from "../../task/recording.js";
import type { Notes } from "../../task/research.js";
import type { Judgement } from "../../task/rubric.js";
import { many, showCount } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Code } from "./code.js";
import { TestResults } from "./test-results.js";

export function CheckFindings({ result }: { result: CheckResult }): VNode {
  const {
    feedback,
    tests = [],
    tests_passed,
    tests_total,
    seconds,
    memory,
    trust,
    exit_status_only,
    second_run,
    dispute,
    flaky = [],
  } = result;
  const passed =
    tests_total === undefined
      ? many(tests_passed, "test")
      : `${showCount(tests_passed)} of ${many(tests_total, "test")}`;
  const facts = [
    exit_status_only ? "only the exit status was checked" : `${passed} passed`,
    `${showSeconds(seconds)} of its time limit`,
    memory > 0 && `${showCount(Math.round(memory / 2 ** 20))} MiB`,
    trust,
    second_run && "also run in one process",
  ];

  return (
    <>
      {tests.length > 0 && <TestResults tests={tests} />}
      {result.verdict === "passed" && tests.some(({ verdict }) => verdict !== "passed" && verdict !== "skipped") && (
        <p class="quiet">The tests that failed are not among those that must pass.</p>
      )}
      {feedback && <Code text={feedback} isBare />}
      {dispute !== undefined && (
        <p>
          <strong>Disputed.</strong> It passed in one process and not sealed. The two differed at <code>{dispute}</code>
          .
        </p>
      )}
      {flaky.length > 0 && (
        <p>
          <strong>Flaky.</strong> These both passed and failed on this draft: <code>{flaky.join(", ")}</code>
        </p>
      )}
      <p class="quiet fine">{facts.filter(Boolean).join(" · ")}</p>
    </>
  );
}

export function Diagnosis({ critique: { root_cause, fix_plan } }: { critique: Critique }): VNode {
  return (
    <div class="diagnosis">
      <p class="said">{root_cause}</p>
      {fix_plan.length > 0 && (
        <ul class="bullets" aria-label="Fix plan">
          {fix_plan.map((step, at) => (
            <li key={at}>{step}</li>
          ))}
        </ul>
      )}
    </div>
  );
}

export function JudgeFindings({ judgement: { findings, feedback } }: { judgement: Judgement }): VNode {
  return (
    <>
      {findings.length > 0 && (
        <ul class="findings">
          {findings.map(({ criterion, finding, met }, at) => (
            <li key={at}>
              <Badge word={met ? "met" : "not_met"} />
              <p class="said">
                <strong>{criterion}</strong> <span class="quiet">{finding}</span>
              </p>
            </li>
          ))}
        </ul>
      )}
      {feedback && <p class="said diagnosis">{feedback}</p>}
    </>
  );
}

/** An address comes from a model or a page that it read, so it is shown and is no link. */
export function Citations({ notes: { text, citations, errors } }: { notes: Notes }): VNode {
  return (
    <>
      <Code text={text} isProse isBare />
      <ol class="citations" aria-label="Citations">
        {citations.map(({ title, url, cited_text }, at) => (
          <li key={at}>
            <strong>{title}</strong> <code>{url}</code>
            {cited_text && <blockquote>{cited_text}</blockquote>}
          </li>
        ))}
      </ol>
      {errors.map((error, at) => (
        <p key={at} class="said ink warn">
          Failed: {error}
        </p>
      ))}
    </>
  );
}
