import type { Result } from "../record/results.js";
import { mean } from "../record/statistics.js";
import { counted, showCounts } from "../record/wording.js";
import { factsOf, showSetUp, showSources, type Fact } from "./facts.js";
import type { Scores } from "./scores.js";

/** What a report for people says, in raw text that each format must escape. */
export interface Outline {
  title: string;
  facts: Fact[];
  warnings: string[];
  tables: { title: string; header: string[]; rows: string[][] }[];
}

const START_OF_A_CAUSE = /^.{0,160}/u;

export function outlineOfRun({ summary, settings, sources, results }: Scores): Outline {
  const verdicts: Record<string, number> = {};
  for (const { verdict, holdout_verdict } of results) {
    const name = holdout_verdict && holdout_verdict !== "passed" ? `${holdout_verdict} on the holdout` : verdict;
    if (name) verdicts[name] = (verdicts[name] ?? 0) + 1;
  }

  const scores = results.flatMap(({ score }) => score ?? []);
  const stalled = results.filter(({ stalls }) => stalls).length;

  const facts = factsOf(summary, settings);
  if (Object.keys(sources).length > 0) facts.unshift(["Given", showSources(sources)]);
  if (settings.models) facts.unshift(["Model", showSetUp(settings)]);
  if (Object.keys(verdicts).length > 0) facts.push(["Last verdicts", showCounts(verdicts)]);
  if (scores.length > 0)
    facts.push(["Mean score", `${mean(scores).toFixed(2)} of 5, over ${counted(scores.length, "judged sample")}`]);
  if (stalled > 0) facts.push(["Stalls", `${counted(stalled, "sample")} repeated a draft and started afresh`]);

  const citations = results.flatMap(({ task_id, sample, citations: cited }) =>
    (cited ?? []).map(({ url, title, cited_text }) => [
      task_id,
      String(sample),
      url ?? "",
      title,
      shortened(cited_text),
    ]),
  );

  const rows = results
    .filter(({ outcome }) => outcome !== "solved" && outcome !== "cancelled")
    .map((row) => [row.task_id, String(row.sample), row.outcome, lastVerdictOf(row), causeOf(row)]);

  return {
    title: `Run ${summary.run}`,
    facts,
    warnings: [
      ...summary.warnings,
      ...(summary.stopped === null ? [] : [`The run is not finished. ${summary.stopped} See tillgreen resume.`]),
    ],
    tables: [
      {
        title: "Not solved",
        header: ["Task", "Sample", "Outcome", "Last verdict", "What was wrong with the best attempt"],
        rows,
      },
      { title: "Citations", header: ["Task", "Sample", "Address", "Title", "Cited text"], rows: citations },
    ],
  };
}

function lastVerdictOf({ holdout_verdict, verdict, score }: Result): string {
  return holdout_verdict ?? (score === undefined ? (verdict ?? "") : `scored ${score} of 5`);
}

/** The start of a row's feedback, or its reason where no verdict explains it. */
export function causeOf({ outcome, feedback, reason = "" }: Result): string {
  const isVerdict = feedback !== "" && (outcome === "unsolved" || outcome === "overfit");

  return shortened(isVerdict ? feedback : reason);
}

function shortened(text: string): string {
  const line = text.replace(/\s+/g, " ");
  const [start = ""] = START_OF_A_CAUSE.exec(line) ?? [];
  return start.length < line.length ? `${start}...` : line;
}
