import { TillgreenError } from "../errors.js";
import { joined } from "../input/lines.js";
import type { RunReader } from "../record/reader.js";
import { outlineOfComparison } from "./comparison-outline.js";
import { compareRuns } from "./comparison.js";
import { comparisonAsCsv, csv, runAsCsv } from "./csv.js";
import { Format } from "./format.js";
import { asHtml } from "./html.js";
import { asJson, runAsJson } from "./json.js";
import { comparisonAsJunit, runAsJunit } from "./junit.js";
import { cellsOfLeague, groupTables, leagueOf, outlineOfLeague } from "./league.js";
import { asMarkdown } from "./markdown.js";
import { type Outline, outlineOfRun } from "./outline.js";
import { type Scores, scoresOf, type Totals } from "./scores.js";
import { asText } from "./text.js";

/** How a format shows one run, two, and more. */
interface Writer {
  one(scores: Scores): Iterable<string>;
  two(before: Totals, after: Totals): Iterable<string>;
  many(all: readonly Totals[]): Iterable<string>;
}

function forPeople(write: (outline: Outline) => Iterable<string>): Writer {
  return {
    one: (scores) => write(outlineOfRun(scores)),
    two(before, after) {
      const outline = outlineOfComparison(compareRuns(before, after));

      return write({ ...outline, tables: [...groupTables([before, after]), ...outline.tables] });
    },
    many: (all) => write(outlineOfLeague(all)),
  };
}

const WRITERS: Record<Exclude<Format, "html">, Writer> = {
  text: forPeople((outline) => [asText(outline)]),
  markdown: forPeople(asMarkdown),
  json: {
    one: runAsJson,
    two: (before, after) => [asJson(compareRuns(before, after))],
    many: (all) => [asJson(leagueOf(all))],
  },
  csv: {
    one: runAsCsv,
    two: (before, after) => [comparisonAsCsv(compareRuns(before, after))],
    many: (all) => [csv(cellsOfLeague(all))],
  },
  junit: {
    one: runAsJunit,
    two: (before, after) => comparisonAsJunit(compareRuns(before, after)),
    many() {
      throw new TillgreenError(
        (name) => `${name("format")}: junit shows one run, or compares two. Choose another for more.`,
      );
    },
  },
};

/**
 * A report in pieces, with figures for each value of the key `by`. In every format, text from a user, a model or a
 * candidate stays text. None shows a run's tests.
 */
export async function* writeReport(format: Format, runs: readonly RunReader[], by?: string): AsyncGenerator<string> {
  if (by !== undefined && format === "junit") {
    throw new TillgreenError((name) => `${name("by")}: ${format} has no groups. Choose another ${name("format")}.`);
  }

  const all = runs.map((run) => scoresOf(run, by));
  const [first, second, third] = all;

  const piecesOf = (name: keyof typeof WRITERS): Iterable<string> => {
    const writer = WRITERS[name];

    // A spreadsheet has one table, and groups are what was asked for.
    if (!first || third || (name === "csv" && by !== undefined)) return writer.many(all);

    return second ? writer.two(first, second) : writer.one(first);
  };

  if (format === "html") yield* asHtml(runs, [...piecesOf("text")].join(""), by);
  else yield* joined(piecesOf(format));
}
