import { gzipSync } from "node:zlib";
import { stateOf } from "../record/folder.js";
import type { RunReader } from "../record/reader.js";
import { comparisonViewOf, type ComparisonView } from "./views/comparison.js";
import { pageOf, viewAsJson } from "./views/page.js";
import { runViewOf, type RunView } from "./views/run.js";
import { storyOf } from "./views/story.js";

/** A page unpacks only the batch that holds the story in view. */
const STORIES_A_BATCH = 100;

/** The part of a report that is unpacked first. The stories of run R, batch B, are in the part "stories-R-B". */
export interface Snapshot {
  runs: RunView[];
  comparison?: ComparisonView;
  storiesPerBatch: number;
}

/** The dashboard with the views of one run, or of two and their comparison, inside it. `text` is for a reader without JavaScript. */
export async function asHtml(readers: readonly RunReader[], text: string): Promise<string> {
  const sides = [];
  for (const reader of readers)
    sides.push({ reader, ...runViewOf(reader, { state: await stateOf(reader.folder.dir) }) });

  // A folder may be compared with a copy of itself that went on.
  const [before, after] = sides;
  if (after && after.run.id === before?.run.id) after.run.id += "-after";

  const snapshot: Snapshot = {
    runs: sides.map(({ run, seq, rows }) => ({ run, seq, rows })),
    comparison: before && after && comparisonViewOf(before, after),
    storiesPerBatch: STORIES_A_BATCH,
  };
  const parts = [packed("snapshot", snapshot)];

  for (const [number, { reader, rows }] of sides.entries()) {
    for (let start = 0; start < rows.length; start += STORIES_A_BATCH) {
      const stories = rows.slice(start, start + STORIES_A_BATCH).map(({ index }) => storyOf(reader, index));
      parts.push(packed(`stories-${number}-${start / STORIES_A_BATCH}`, stories));
    }
  }

  const escaped = text.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  return pageOf([`<noscript><pre>${escaped}</pre></noscript>`, ...parts].join("\n"));
}

/** Base64 has no character that could end its element. */
function packed(id: string, view: unknown): string {
  return `<script type="application/gzip" id="${id}">${gzipSync(viewAsJson(view)).toString("base64")}</script>`;
}
