import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import type { SampleRow } from "../../report/views/run.js";
import { many, showCount } from "../figures.js";
import { Card } from "../parts/page.js";
import type { Query } from "../route.js";
import { showSamples } from "./selection.js";

const MOST_TASKS = 1000;
/** The pixels that the cells share. */
const AREA = 95_000;

/** Where there is only one attempt, and so no curve: a cell for each task, as green as its share of solved samples. */
export function TaskMap({ rows, query }: { rows: SampleRow[]; query: Query }): VNode {
  const tasks = useMemo(() => {
    const counts = new Map<string, { solved: number; ended: number }>();
    for (const { task_id, outcome } of rows) {
      const { solved = 0, ended = 0 } = counts.get(task_id) ?? {};
      const isDecided = outcome === "solved" || outcome === "unsolved" || outcome === "overfit";
      counts.set(task_id, { solved: solved + Number(outcome === "solved"), ended: ended + Number(isDecided) });
    }
    return [...counts];
  }, [rows]);

  const shown = tasks.slice(0, MOST_TASKS);
  const side = Math.min(40, Math.floor(Math.sqrt(AREA / shown.length)) - 2);
  const solved = tasks.filter(([, counts]) => counts.solved > 0).length;
  const label = `${showCount(solved)} of ${many(tasks.length, "task")} solved at least once`;

  return (
    <Card
      title="Solve rate by task"
      note={shown.length < tasks.length ? `the first ${showCount(MOST_TASKS)}` : "one attempt each"}
    >
      <div class="task-map" role="img" aria-label={label} style={{ "--side": `${side}px` }}>
        {shown.map(([id, counts]) => (
          <span
            key={id}
            class={[
              counts.ended === 0 ? "open" : counts.solved === 0 ? "none" : "some",
              id === query.task ? "chosen" : "",
            ].join(" ")}
            style={{ "--share": String(counts.solved / Math.max(counts.ended, 1)) }}
            title={`${id}: ${counts.solved} of ${counts.ended}`}
            onClick={() => showSamples({ task: id === query.task ? undefined : id })}
          />
        ))}
      </div>
      <p class="footnote">{label}. The greener, the more often; red is never</p>
    </Card>
  );
}
