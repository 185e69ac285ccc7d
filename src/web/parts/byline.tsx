import type { VNode } from "preact";
import type { Overview } from "../../report/views/run.js";
import { showDate } from "../figures.js";

export function Byline({ run }: { run: Overview }): VNode {
  const { command, created, setUp, sources, summary } = run;

  return (
    <>
      <span>
        {command} <code>{summary.run}</code>
      </span>
      <span>{showDate(created)}</span>
      {setUp && <span>{setUp}</span>}
      {Object.entries(sources).map(([name, given]) => (
        <span key={name}>
          {name} <code>{given}</code>
        </span>
      ))}
      {summary.containers && <span>reused containers</span>}
    </>
  );
}
