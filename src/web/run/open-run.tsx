import type { VNode } from "preact";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { Await } from "../parts/page.js";
import type { Query } from "../route.js";
import { StoryPage } from "../story/story-page.js";
import { RunPage } from "./run-page.js";
import type { OpenedRun } from "./selection.js";

const GROUPS_EVERY_MS = 5000;

/** With the event that its groups reach up to, and when they were asked for. */
type Followed = OpenedRun & { grouped: { seq: number; at: number } };

/** Holds a run's rows and keeps them up to date, both for its own page and for those of its samples. */
export function OpenRun({ id, sample, query }: { id: string; sample: string | undefined; query: Query }): VNode {
  const source = useSource();

  const ask = async (last: Followed | undefined): Promise<Followed> => {
    const news = await source.run(id, last?.seq);
    // The folder was put back to an earlier copy, or another copy has taken its place.
    if (last && (news.seq < last.seq || news.folder !== last.folder)) return ask(undefined);

    const rows = last && news.rows.length === 0 ? last.rows : [...(last?.rows ?? [])];
    for (const row of news.rows) rows[row.index] = row;

    const isFresh =
      last &&
      (last.groups.length === 0 ||
        last.grouped.seq === news.seq ||
        (news.run.state === "running" && Date.now() - last.grouped.at < GROUPS_EVERY_MS));

    return isFresh
      ? { ...last, ...news, rows }
      : { ...news, rows, groups: await source.groups(id), grouped: { seq: news.seq, at: Date.now() } };
  };

  return (
    <Await asked={useView(ask, [id], 1000)}>
      {(view) =>
        sample === undefined ? (
          <RunPage view={view} query={query} />
        ) : (
          <StoryPage view={view} sample={sample} query={query} />
        )
      }
    </Await>
  );
}
