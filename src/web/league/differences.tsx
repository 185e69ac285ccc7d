import type { VNode } from "preact";
import type { Difference } from "../../report/league.js";
import type { LeagueRun } from "../../report/views/league.js";
import { useSource } from "../data/source.js";
import { many, NOTHING, showPoints } from "../figures.js";
import { Name } from "../parts/name.js";
import { Card } from "../parts/page.js";
import { href } from "../route.js";

interface DifferencesProps {
  ranked: LeagueRun[];
  differences: Difference[];
  of: keyof Difference["within_noise"];
}

/** Two intervals can overlap although the runs differ task by task, so each pair has its own. */
export function Differences({ ranked, differences, of }: DifferencesProps): VNode {
  const { file } = useSource();
  const pairs = new Map(differences.map((each) => [`${each.before} ${each.after}`, each]));

  const cell = (row: string, column: string): VNode | string => {
    const pair = pairs.get(`${column} ${row}`) ?? pairs.get(`${row} ${column}`);
    if (!pair) return row === column ? "" : NOTHING;

    const sign = pair.after === row ? 1 : -1;
    const [low = 0, high = 0] = pair[of].interval.map((end) => sign * end).toSorted((a, b) => a - b);
    const difference = sign * pair[of].difference;

    const Tag = file ? "span" : "a";
    return (
      <Tag
        class={pair.within_noise[of] ? "quiet" : `strong ink ${difference > 0 ? "good" : "bad"}`}
        href={file ? undefined : href(["compare", column, row])}
        title={`95% interval ${showPoints(low)} to ${showPoints(high)}, over ${many(pair.tasks, "task")}`}
      >
        {pair.within_noise[of] ? `(${showPoints(difference)})` : showPoints(difference)}
      </Tag>
    );
  };

  return (
    <Card
      title="Differences"
      note={`in points of ${of === "pass_at_1" ? "pass@1" : "solve rate"}, over the tasks in common`}
    >
      <div class="scroller" tabIndex={0}>
        <table class="rows">
          <thead>
            <tr>
              <th>Run</th>
              {ranked.map(({ run }, at) => (
                <th key={run.id} class="number" title={run.title}>
                  over {at + 1}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {ranked.map(({ run }, at) => (
              <tr key={run.id}>
                <td class="clipped">
                  <span class="rank">{at + 1}</span> <Name text={run.title} />
                </td>
                {ranked.map(({ run: other }) => (
                  <td key={other.id} class="number">
                    {cell(run.id, other.id)}
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <p class="footnote">A difference in brackets may be chance: its 95% interval includes zero</p>
    </Card>
  );
}
