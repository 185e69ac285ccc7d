import { pipeline } from "node:stream";
import { createGzip } from "node:zlib";
import { joined } from "../input/lines.js";
import { stateOf } from "../record/folder.js";
import type { RunReader } from "../record/reader.js";
import { type ComparisonView, comparisonViewOf } from "./views/comparison.js";
import { Groupings, type GroupsView } from "./views/groups.js";
import { type LeagueView, leagueViewOf } from "./views/league.js";
import { embeddingPage, viewAsJson } from "./views/page.js";
import { overviewFrom, type ReadRun, type RunView, runViewWithoutRows, sampleRowOf } from "./views/run.js";
import { storyOf } from "./views/story.js";

/** A page unpacks only the batch that holds the story in view. */
const STORIES_A_BATCH = 100;

/** The part of a report that is unpacked first. The stories of run R, batch B, are in the part "stories-R-B". */
export interface Snapshot {
  runs: RunView[];
  /** For each run. */
  groups: GroupsView[];
  /** Of the two runs, or the table of more. */
  comparison?: ComparisonView;
  league?: LeagueView;
  storiesPerBatch: number;
}

/** The dashboard with the views of some runs inside it, and their comparison. `text` is for a reader without JavaScript. */
export async function* asHtml(readers: readonly RunReader[], text: string, by?: string): AsyncGenerator<string> {
  const sides: ReadRun[] = [];
  for (const reader of readers)
    sides.push({ reader, run: overviewFrom(reader, { state: await stateOf(reader.folder.dir) }) });

  // A folder may be compared with a copy of itself that went on.
  for (const [number, { run }] of sides.entries()) {
    while (sides.slice(0, number).some((side) => side.run.id === run.id)) run.id += "-after";
  }

  const groupings = new Groupings(by);
  const [before, after, third] = sides;
  const comparison = before && after && !third ? comparisonViewOf(before, after, groupings) : undefined;
  const league = third ? leagueViewOf(sides, groupings) : undefined;
  const groups = readers.map((reader) => groupings.viewOf(reader));
  const [start, end] = embeddingPage();

  yield `${start}<noscript><pre>${text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</pre></noscript>`;
  yield* packed("snapshot", snapshotOf(sides, { groups, comparison, league, storiesPerBatch: STORIES_A_BATCH }));

  for (const [number, { reader }] of sides.entries()) {
    const { samples } = reader.folder.manifest;

    for (let first = 0; first < samples; first += STORIES_A_BATCH) {
      const stories = Array.from({ length: Math.min(STORIES_A_BATCH, samples - first) }, (_, at) =>
        storyOf(reader, first + at),
      );

      yield* packed(`stories-${number}-${first / STORIES_A_BATCH}`, [viewAsJson(stories)]);
    }
  }

  yield end;
}

/** The JSON of a Snapshot, with the rows written one by one. */
function* snapshotOf(sides: readonly ReadRun[], rest: Omit<Snapshot, "runs">): Generator<string> {
  const opened = (view: object): string => viewAsJson(view).slice(0, -1);

  yield `${opened(rest)},"runs":[`;
  for (const [number, { reader, run }] of sides.entries()) {
    yield `${number > 0 ? "," : ""}${opened(runViewWithoutRows({ reader, run }))},"rows":[`;
    for (const each of reader.samples()) yield (each.sample.index > 0 ? "," : "") + viewAsJson(sampleRowOf(each));
    yield "]}";
  }
  yield "]}";
}

/** Base64 has no character that could end its element. */
async function* packed(id: string, json: Iterable<string>): AsyncGenerator<string> {
  yield `\n<script type="application/gzip" id="${id}">`;
  yield* pipeline(joined(json), createGzip(), () => {}).setEncoding("base64");
  yield "</script>";
}
