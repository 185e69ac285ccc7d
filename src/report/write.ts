import { joined } from "../input/lines.js";
import type { RunReader } from "../record/reader.js";
import { outlineOfComparison } from "./comparison-outline.js";
import { compareRuns, type Comparison } from "./comparison.js";
import { comparisonAsCsv, runAsCsv } from "./csv.js";
import { Format } from "./format.js";
import { asHtml } from "./html.js";
import { asJson, runAsJson } from "./json.js";
import { comparisonAsJunit, runAsJunit } from "./junit.js";
import { asMarkdown } from "./markdown.js";
import { outlineOfRun } from "./outline.js";
import { type Scores, scoresOf, totalsOf } from "./scores.js";
import { asText } from "./text.js";

const WRITERS: Record<
  Exclude<Format, "html">,
  { run(scores: Scores): Iterable<string>; comparison(both: Comparison): Iterable<string> }
> = {
  text: { run: (scores) => [asText(outlineOfRun(scores))], comparison: (both) => [asText(outlineOfComparison(both))] },
  json: { run: runAsJson, comparison: (both) => [asJson(both)] },
  markdown: {
    run: (scores) => asMarkdown(outlineOfRun(scores)),
    comparison: (both) => asMarkdown(outlineOfComparison(both)),
  },
  csv: { run: runAsCsv, comparison: (both) => [comparisonAsCsv(both)] },
  junit: { run: runAsJunit, comparison: comparisonAsJunit },
};

/** A report in pieces. In every format, text from a user, a model or a candidate stays text. None shows a run's tests. */
export async function* writeReport(format: Format, run: RunReader, later?: RunReader): AsyncGenerator<string> {
  const piecesOf = (name: keyof typeof WRITERS): Iterable<string> =>
    later ? WRITERS[name].comparison(compareRuns(totalsOf(run), totalsOf(later))) : WRITERS[name].run(scoresOf(run));

  if (format === "html") yield* asHtml(later ? [run, later] : [run], [...piecesOf("text")].join(""));
  else yield* joined(piecesOf(format));
}
