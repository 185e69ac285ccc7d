import { z } from "zod";
import type { RunReader } from "../record/reader.js";
import { asJson } from "../record/wording.js";
import { compareRuns, type Comparison } from "./comparison.js";
import { outlineOfComparison } from "./comparison-outline.js";
import { comparisonAsCsv, runAsCsv } from "./csv.js";
import { asHtml } from "./html.js";
import { comparisonAsJunit, runAsJunit } from "./junit.js";
import { asMarkdown } from "./markdown.js";
import { outlineOfRun } from "./outline.js";
import { scoresOf, totalsOf, type Scores } from "./scores.js";
import { asText } from "./text.js";

export const Format = z.enum(["text", "json", "markdown", "csv", "junit", "html"]);
export type Format = z.infer<typeof Format>;

const WRITERS: Record<
  Exclude<Format, "html">,
  { run(scores: Scores): string; comparison(both: Comparison): string }
> = {
  text: { run: (scores) => asText(outlineOfRun(scores)), comparison: (both) => asText(outlineOfComparison(both)) },
  json: { run: ({ summary, sources, results }) => asJson({ ...summary, sources, results }), comparison: asJson },
  markdown: {
    run: (scores) => asMarkdown(outlineOfRun(scores)),
    comparison: (both) => asMarkdown(outlineOfComparison(both)),
  },
  csv: { run: runAsCsv, comparison: comparisonAsCsv },
  junit: { run: runAsJunit, comparison: comparisonAsJunit },
};

/** In every format, text from a user, a model or a candidate stays text. None shows a run's tests. */
export async function writeReport(format: Format, run: RunReader, later?: RunReader): Promise<string> {
  if (format === "html") return asHtml(later ? [run, later] : [run], await writeReport("text", run, later));

  return later
    ? WRITERS[format].comparison(compareRuns(totalsOf(run), totalsOf(later)))
    : WRITERS[format].run(scoresOf(run));
}
