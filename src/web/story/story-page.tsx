import type { VNode } from "preact";
import { useLayoutEffect } from "preact/hooks";
import { showSeconds } from "../../record/wording.js";
import type { Overview, SampleRow } from "../../report/views/run.js";
import type { Story } from "../../report/views/story.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { many, showCost, showCount } from "../figures.js";
import { Badge, toneOf } from "../parts/badge.js";
import { Icon } from "../parts/icon.js";
import { Await, Heading, NotFound } from "../parts/page.js";
import { ROWS_A_PAGE } from "../parts/pager.js";
import { href, type Query, replaceAddress } from "../route.js";
import { type OpenedRun, standingOf, useSelection } from "../run/selection.js";
import { MEANINGS } from "../trust.js";
import { Attempts, Contents } from "./attempts.js";
import { Code } from "./code.js";
import { RawCall } from "./raw-call.js";

/** The samples before and after it are those of the table as it was filtered and sorted. `sample` is an index, or "first". */
export function StoryPage({ view, sample, query }: { view: OpenedRun; sample: string; query: Query }): VNode {
  const { file } = useSource();
  const { run, rows } = view;
  const selected = useSelection(view, query);
  const row = sample === "first" ? selected[0] : /^\d+$/.test(sample) ? rows[Number(sample)] : undefined;

  useLayoutEffect(() => {
    if (row && sample === "first") replaceAddress(href(["runs", run.id, "samples", row.index], query));
  }, [row, sample]);

  if (!row) return <NotFound />;

  const at = selected.indexOf(row);
  const kept = { ...query, call: undefined };
  const page = at < ROWS_A_PAGE ? undefined : String(Math.floor(at / ROWS_A_PAGE) + 1);
  const above: [string, string][] = [[run.title, href(["runs", run.id], { ...kept, page })]];

  const neighbour = (other: SampleRow | undefined, label: string, key: "[" | "]"): VNode => (
    <a
      class="button"
      href={other && href(["runs", run.id, "samples", other.index], kept)}
      role="link"
      aria-disabled={!other}
      aria-label={label}
      data-key={key}
    >
      <Icon name={key === "[" ? "left" : "right"} />
    </a>
  );

  return (
    <>
      <Heading
        title={run.summary.samples > run.summary.tasks ? `${row.task_id} #${row.sample}` : row.task_id}
        badge={<Badge word={standingOf(row, run.state)} />}
        above={file ? above : [["Runs", href([])], ...above]}
        actions={
          at !== -1 && (
            <>
              <span class="quiet">
                {showCount(at + 1)} of {showCount(selected.length)}
              </span>
              {neighbour(selected[at - 1], "Previous sample", "[")}
              {neighbour(selected[at + 1], "Next sample", "]")}
            </>
          )
        }
      >
        <span>{many(row.attempts, "attempt")}</span>
        <span>{showSeconds(row.seconds)}</span>
        {row.tokens > 0 && <span>{many(row.tokens, "token")}</span>}
        {row.tokens > 0 && <span>{row.cost_usd === null ? "price unknown" : showCost(row.cost_usd)}</span>}
      </Heading>
      <SampleStory key={row.index} run={run} row={row} query={query} />
    </>
  );
}

export function SampleStory({ run, row, query }: { run: Overview; row: SampleRow; query: Query }): VNode {
  const source = useSource();

  return (
    <Await asked={useView(() => source.story(run.id, row.index), [row.seq])}>
      {(story) => {
        const steps = story.attempts.flatMap((attempt) => attempt.steps);
        const call = steps.find(({ seq }) => String(seq) === query.call)?.call;

        return (
          <div class="story">
            <aside>
              <Conclusion run={run} row={row} story={story} />
              <Contents story={story} />
            </aside>
            <div class="chapters">
              <Brief run={run} story={story} />
              <Attempts story={story} />
            </div>
            {call && <RawCall key={query.call} call={call} />}
          </div>
        );
      }}
    </Await>
  );
}

function Conclusion({ run, row, story }: { run: Overview; row: SampleRow; story: Story }): VNode {
  const standing = standingOf(row, run.state);
  const isSolved = standing === "solved";
  const reason = story.reason ?? (standing === "cancelled" ? run.summary.stopped : undefined);

  return (
    <section class={`card conclusion ${toneOf(standing)}`} aria-label="Outcome">
      <h2>{isSolved ? `Solved on attempt ${row.solvedOn}` : standing}</h2>
      {isSolved && row.solvedOn !== row.attempts && (
        <p>The first reply gave no draft, and counts as an attempt here.</p>
      )}
      {reason && <p class="sentence">{reason}</p>}
      {row.outcome === null && !reason && <p>This sample has not ended.</p>}
      {isSolved && row.trust && (
        <p>
          <strong>The pass is {row.trust}.</strong> {MEANINGS[row.trust]}
          {story.trustReason && ` That is because ${story.trustReason}.`}
        </p>
      )}
      {row.disputed && (
        <p>
          <strong>It is disputed.</strong> {MEANINGS.disputed}
        </p>
      )}
      {story.onHost && <p>It was checked on the host, with no container.</p>}
    </section>
  );
}

/** A ready-made sample begins with its prompt, which need not be read twice. */
function Brief({ run, story: { task, input } }: { run: Overview; story: Story }): VNode {
  const { prompt, prompt_is_code, language, rubric } = task;
  const isShort = prompt.split("\n").length <= 12 && prompt.length < 1000;

  return (
    <details class="card brief" open={isShort && !(run.command === "check" && prompt_is_code)}>
      <summary>Task</summary>
      <Code text={prompt.trim()} language={prompt_is_code ? language : undefined} isProse={!prompt_is_code} isBare />
      {rubric && rubric.criteria.length > 0 && (
        <>
          <p class="label">The rubric, which needs a score of {rubric.min_score}</p>
          <ul class="bullets">
            {rubric.criteria.map((criterion, at) => (
              <li key={at}>{criterion}</li>
            ))}
          </ul>
        </>
      )}
      {input.length > 0 && (
        <>
          <p class="label">The sample’s own fields</p>
          <Code text={input.map(([name, value]) => `${name}: ${value}`).join("\n")} isBare />
        </>
      )}
    </details>
  );
}
