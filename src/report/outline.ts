import type { Result } from "../record/results.js";
import { counted, showCounts } from "../record/wording.js";
import { startOf } from "./cause.js";
import { type Fact, factsOf, showSetUp, showSources } from "./facts.js";
import { figuresTable, rowsOfGroups } from "./figures-table.js";
import type { Reported, Scores } from "./scores.js";
import type { Table } from "./table.js";

/** What a report for people says, in raw text that each format must escape. */
export interface Outline {
  title: string;
  facts: Fact[];
  warnings: string[];
  tables: Table[];
}

export function outlineOfRun({ summary, settings, sources, groups, results, samples }: Scores): Outline {
  const verdicts: Record<string, number> = {};
  const counts = { judged: 0, points: 0, stalled: 0, failed: 0, citations: 0 };

  for (const { row, last } of samples()) {
    const { score } = row;

    verdicts[last.verdict] = (verdicts[last.verdict] ?? 0) + 1;
    counts.judged += Number(score !== undefined);
    counts.points += score ?? 0;
    counts.stalled += Number(row.stalls !== undefined);
    counts.failed += Number(hasFailed(row));
    counts.citations += row.citations?.length ?? 0;
  }

  const { judged, points, stalled } = counts;

  const facts = factsOf(summary, settings);
  if (Object.keys(sources).length > 0) facts.unshift(["Given", showSources(sources)]);
  if (settings.models) facts.unshift(["Model", showSetUp(settings)]);
  if (!settings.generate_only) facts.push(["Last verdicts", showCounts(verdicts)]);
  if (judged > 0)
    facts.push([
      "Mean score",
      `${(points / judged).toFixed(2)} of 5, over the best attempts of ${counted(judged, "judged sample")}`,
    ]);
  if (stalled > 0) facts.push(["Stalls", `${counted(stalled, "sample")} repeated a draft and started afresh`]);

  return {
    title: `Run ${summary.run}`,
    facts,
    warnings: [
      ...summary.warnings,
      ...(summary.stopped === null ? [] : [`The run is not finished. ${summary.stopped} See tillgreen resume.`]),
    ],
    tables: [
      ...(groups ? [figuresTable("Groups", [groups.by], rowsOfGroups(groups.groups))] : []),
      {
        title: "Not solved",
        header: ["Task", "Sample", "Outcome", "Last verdict", "What was wrong"],
        count: counts.failed,
        rows: failureRows(samples()),
      },
      {
        title: "Citations",
        header: ["Task", "Sample", "Address", "Title", "Cited text"],
        count: counts.citations,
        rows: citationRows(results()),
      },
    ],
  };
}

function hasFailed({ outcome }: Result): boolean {
  return outcome !== "solved" && outcome !== "cancelled" && outcome !== "generated";
}

function* failureRows(samples: Iterable<Reported>): Generator<string[]> {
  for (const { row, last } of samples)
    if (hasFailed(row)) yield [row.task_id, String(row.sample), row.outcome, last.verdict, last.cause];
}

function* citationRows(results: Iterable<Result>): Generator<string[]> {
  for (const { task_id, sample, citations } of results) {
    for (const { url, title, cited_text } of citations ?? [])
      yield [task_id, String(sample), url ?? "", title, startOf(cited_text)];
  }
}
