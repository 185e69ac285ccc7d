import { z } from "zod";
import type { Comparison } from "../comparison.js";
import type { RunView } from "../view.js";
import { asJson } from "../wording.js";
import { outlineOfComparison } from "./comparison-outline.js";
import { comparisonAsCsv, runAsCsv } from "./csv.js";
import { comparisonAsJunit, runAsJunit } from "./junit.js";
import { asMarkdown } from "./markdown.js";
import { outlineOfRun } from "./outline.js";
import { asText } from "./text.js";

export const Format = z.enum(["text", "json", "markdown", "csv", "junit"]);
export type Format = z.infer<typeof Format>;

/** In every format, text from a user, a model or a candidate stays text. None shows a run's inputs. */
export const FORMATS: Record<Format, { run(view: RunView): string; comparison(comparison: Comparison): string }> = {
  text: { run: (view) => asText(outlineOfRun(view)), comparison: (both) => asText(outlineOfComparison(both)) },
  json: { run: ({ summary, sources, results }) => asJson({ ...summary, sources, results }), comparison: asJson },
  markdown: {
    run: (view) => asMarkdown(outlineOfRun(view)),
    comparison: (both) => asMarkdown(outlineOfComparison(both)),
  },
  csv: { run: runAsCsv, comparison: comparisonAsCsv },
  junit: { run: runAsJunit, comparison: comparisonAsJunit },
};
