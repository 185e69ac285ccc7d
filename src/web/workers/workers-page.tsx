import type { VNode } from "preact";
import { showSeconds } from "../../record/wording.js";
import type { QueueRow, WorkerRow, WorkersView } from "../../report/views/workers.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { many, NOTHING, showCount } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Await, Card, Empty, Heading, Notice } from "../parts/page.js";

const LOOKS_KEPT = 60;

/** With the queues at each look so far, the latest last. */
type Watched = WorkersView & { looks: QueueRow[][] };

export function WorkersPage(): VNode {
  const source = useSource();

  const ask = async (last: Watched | undefined): Promise<Watched> => {
    const view = await source.workers();
    return { ...view, looks: [...(last?.looks ?? []), view.queues].slice(-LOOKS_KEPT) };
  };

  return (
    <Await asked={useView(ask, [], 1000)}>
      {({ redis, queues, workers, load, looks }) => (
        <>
          <Heading title="Workers and queues">
            <span>
              {redis === null ? "This server’s private Redis. A command’s own run has another." : <code>{redis}</code>}
            </span>
            <span>
              This server carries {many(load.runs, "run")}, with {many(load.samples, "sample")} to go
            </span>
          </Heading>
          {queues.map(({ role, problem }) => problem && <Notice key={role}>{problem}</Notice>)}
          <div class="pair">
            {queues.map((queue, at) => (
              <Queue key={queue.role} queue={queue} past={looks.flatMap((look) => look[at] ?? [])} />
            ))}
          </div>
          <Card title="Workers" note="of the last hour">
            {workers.length > 0 ? (
              <WorkersTable workers={workers} />
            ) : (
              <Empty title="No worker has joined">
                <pre>tillgreen worker --role both --redis URL</pre>
              </Empty>
            )}
          </Card>
        </>
      )}
    </Await>
  );
}

function Queue({ queue, past }: { queue: QueueRow; past: QueueRow[] }): VNode {
  const { role, waiting, active, delayed, slots, workers } = queue;
  const depths = past.map((look) => look.waiting + look.active + look.delayed);
  const most = Math.max(...depths);

  const start = LOOKS_KEPT - depths.length;
  const points = depths.map((depth, at) => `${start + at},${98 - (90 * depth) / Math.max(most, slots, 1)}`).join(" ");

  return (
    <Card
      title={role === "model" ? "Model queue" : "Check queue"}
      note={`${many(slots, "slot")} on ${many(workers, "worker")}`}
    >
      <dl class="depths">
        {Object.entries({ Active: active, Waiting: waiting, Delayed: delayed }).map(([name, count]) => (
          <div key={name}>
            <dt class="label">{name}</dt>
            <dd>{showCount(count)}</dd>
          </div>
        ))}
      </dl>
      <svg class="sparkline" viewBox={`0 0 ${LOOKS_KEPT - 1} 100`} preserveAspectRatio="none" aria-hidden="true">
        <polygon points={`${start},100 ${points} ${LOOKS_KEPT - 1},100`} />
        <polyline points={points} />
      </svg>
      <p class="footnote">Jobs over the last minute, with a peak of {showCount(most)}</p>
    </Card>
  );
}

function WorkersTable({ workers }: { workers: WorkerRow[] }): VNode {
  return (
    <div class="scroller" tabIndex={0}>
      <table class="rows">
        <thead>
          <tr>
            <th>Worker</th>
            <th>State</th>
            <th class="number">Check slots</th>
            <th class="number">Model slots</th>
            <th>Providers</th>
            <th>Version</th>
            <th class="number">Last heard</th>
          </tr>
        </thead>
        <tbody>
          {workers.map(({ id, state, slots, providers, version, silent }) => (
            <tr key={id}>
              <td class="clipped strong">{id}</td>
              <td>
                <Badge word={state} />
              </td>
              <td class="number">{slots.check ?? NOTHING}</td>
              <td class="number">{slots.model ?? NOTHING}</td>
              <td class="quiet">{providers.join(", ") || (slots.model ? "recordings only" : NOTHING)}</td>
              <td class="quiet">{version}</td>
              <td class="number">{silent < 5 ? "just now" : `${showSeconds(silent)} ago`}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
