import type { VNode } from "preact";
import type { RunView } from "../../report/views/run.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { Await } from "../parts/page.js";
import type { Query } from "../route.js";
import { StoryPage } from "../story/story-page.js";
import { RunPage } from "./run-page.js";

/** Holds a run's rows and keeps them up to date, both for its own page and for those of its samples. */
export function OpenRun({ id, index, query }: { id: string; index: number | undefined; query: Query }): VNode {
  const source = useSource();

  const ask = async (last: RunView | undefined): Promise<RunView> => {
    const news = await source.run(id, last?.seq);
    if (!last) return news;
    // The folder was put back to an earlier copy.
    if (news.seq < last.seq) return source.run(id);

    const rows = news.rows.length === 0 ? last.rows : [...last.rows];
    for (const row of news.rows) rows[row.index] = row;
    return { ...news, rows };
  };

  return (
    <Await asked={useView(ask, [id], 1000)}>
      {(view) =>
        index === undefined ? (
          <RunPage view={view} query={query} />
        ) : (
          <StoryPage view={view} index={index} query={query} />
        )
      }
    </Await>
  );
}
