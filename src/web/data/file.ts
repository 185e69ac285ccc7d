import type { Snapshot } from "../../report/html.js";
import type { Story } from "../../report/views/story.js";
import { Trouble, type Source } from "./source.js";

/** The views inside this document, if it is a report. */
export async function fileSource(): Promise<Source | undefined> {
  if (!document.getElementById("snapshot")) return undefined;

  const { runs, groups, comparison, league, storiesPerBatch } = found(await unpack<Snapshot>("snapshot"));
  const ids = runs.map(({ run }) => run.id);

  return {
    file: { home: [ids.length > 1 ? "compare" : "runs", ...ids] },
    runs: async () => ({ runs: runs.map(({ run }) => run), matches: runs.length, passedOver: [] }),
    run: async (id) => found(runs[ids.indexOf(id)]),
    async story(id, index) {
      const batch = await unpack<Story[]>(`stories-${ids.indexOf(id)}-${Math.floor(index / storiesPerBatch)}`);
      return found(batch?.[index % storiesPerBatch]);
    },
    comparison: async (before, after) => found(before === ids[0] && after === ids[1] ? comparison : undefined),
    groups: async (id) => found(groups[ids.indexOf(id)]),
    league: async () => found(league),
    workers: () => Promise.reject(missing()),
  };
}

async function unpack<View>(id: string): Promise<View | undefined> {
  const packed = document.getElementById(id)?.textContent;
  if (!packed) return undefined;

  const bytes = Uint8Array.from(atob(packed), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

function found<View>(view: View | undefined): View {
  if (view === undefined) throw missing();
  return view;
}

function missing(): Trouble {
  return new Trouble("not_found", "This report does not have it.");
}
