import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { Name } from "../parts/name.js";
import { href, type Query } from "../route.js";

/** With the number that stands for the run in a chart or a column. */
export function RunLink({ run, rank, query }: { run: Overview; rank: number; query?: Query }): VNode {
  return (
    <a class="ranked" href={href(["runs", run.id], query)}>
      <span class="rank">{rank}</span> <Name text={run.title} />
    </a>
  );
}
