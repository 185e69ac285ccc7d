import type { VNode } from "preact";
import type { TaskChange } from "../../report/comparison.js";
import { Badge } from "../parts/badge.js";
import { Chip } from "../parts/chip.js";
import { Name } from "../parts/name.js";
import { Card, Empty } from "../parts/page.js";
import { paginate, Pager } from "../parts/pager.js";
import { Search } from "../parts/search.js";
import { amendQuery, href, type Query } from "../route.js";
import { searched } from "../search.js";

interface ChangesProps {
  changes: TaskChange[];
  /** The ids of the runs. */
  before: string;
  after: string;
  query: Query;
}

/** Regressions come first. */
export function Changes({ changes, before, after, query }: ChangesProps): VNode {
  if (changes.length === 0) {
    return (
      <Card title="Tasks that changed">
        <Empty title="No task changed">Both runs solved the same share of every task.</Empty>
      </Card>
    );
  }

  const found = searched(changes, query.search);
  const only = (word: string): TaskChange[] => found.filter(({ change }) => change === word);
  const paged = paginate(query.change ? only(query.change) : [...only("regressed"), ...only("fixed")], query);

  return (
    <Card title="Tasks that changed" note="a count leads to the code">
      <div class="toolbar">
        <Search label="Search tasks" text={query.search} />
        {[undefined, "regressed", "fixed"].map((change) => (
          <Chip
            key={change ?? "all"}
            word={change ?? "all"}
            count={(change ? only(change) : found).length}
            isPressed={change === query.change}
            onPress={() => amendQuery({ change, page: undefined })}
          />
        ))}
      </div>
      <div class="scroller">
        <table class="rows">
          <thead>
            <tr>
              <th>Task</th>
              <th class="extra">Change</th>
              <th class="number">Solved before</th>
              <th class="number">Solved after</th>
            </tr>
          </thead>
          <tbody>
            {paged.shown.map(({ task_id: task, change, before: was, after: is }) => (
              <tr key={task}>
                <td class="clipped">
                  <a class="cover" href={codeOf(after, task, change === "fixed")} data-stop>
                    <Name text={task} />
                  </a>
                  <span class="narrow">
                    <Badge word={change} />
                  </span>
                </td>
                <td class="extra">
                  <Badge word={change} />
                </td>
                <td class="number above">
                  <a href={codeOf(before, task, change !== "fixed")}>
                    {was.solved} of {was.samples}
                  </a>
                </td>
                <td class="number above">
                  <a href={codeOf(after, task, change === "fixed")}>
                    {is.solved} of {is.samples}
                  </a>
                </td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      {paged.total === 0 && <Empty title="No task matches" />}
      <Pager paged={paged} />
    </Card>
  );
}

/** The address of a sample that shows the change: one that is solved, or one that is not. The task's others follow it. */
function codeOf(run: string, task: string, isSolved: boolean): string {
  return href(["runs", run, "samples", "first"], { task, sort: isSolved ? "-outcome" : "outcome" });
}
