import type { VNode } from "preact";
import { showSeconds } from "../../record/wording.js";
import type { QueueRow, WorkerRow, WorkersView } from "../../report/views/workers.js";
import { useSource } from "../data/source.js";
import { useView } from "../data/use-view.js";
import { many, NOTHING, showCount, sum } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Name } from "../parts/name.js";
import { Await, Card, Empty, Heading, Notice } from "../parts/page.js";
import { POINTS_KEPT, Sparkline } from "../parts/sparkline.js";

/** With what each look so far has found, the latest last. */
type Watched = WorkersView & { looks: WorkersView[] };

export function WorkersPage(): VNode {
  const source = useSource();

  const ask = async (last: Watched | undefined): Promise<Watched> => {
    const view = await source.workers();
    return { ...view, looks: [...(last?.looks ?? []), view].slice(-POINTS_KEPT) };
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
            <Activity looks={looks} />
            {queues.map((queue, at) => (
              <Queue key={queue.role} queue={queue} past={looks.flatMap((look) => look.queues[at] ?? [])} />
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

function Activity({ looks }: { looks: WorkersView[] }): VNode {
  const over = (count: (worker: WorkerRow) => number | undefined): number[] =>
    looks.map(({ workers }) => sum(workers.map((worker) => count(worker) ?? 0)));

  const [rates, open] = [over(({ checksASecond }) => checksASecond), over(({ sessions }) => sessions?.open)];
  const room = over(({ sessions }) => sessions?.most).at(-1) ?? 0;

  return (
    <>
      <Card title="Checks a second" note="with programs, over ten seconds">
        <p class="figure">{rates.at(-1)?.toFixed(1)}</p>
        <Sparkline values={rates} />
        <p class="footnote">The last minute, with a peak of {Math.max(...rates).toFixed(1)}</p>
      </Card>
      <Card title="Open sessions" note={`with room for ${showCount(room)}`}>
        <p class="figure">{showCount(open.at(-1) ?? 0)}</p>
        <Sparkline values={open} />
        <p class="footnote">The last minute, with a peak of {showCount(Math.max(...open))}</p>
      </Card>
    </>
  );
}

function Queue({ queue, past }: { queue: QueueRow; past: QueueRow[] }): VNode {
  const { role, waiting, active, delayed, slots, workers } = queue;
  const depths = past.map((look) => look.waiting + look.active + look.delayed);
  const most = Math.max(...depths);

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
      <Sparkline values={depths} ceiling={slots} />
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
            <th class="number">Checks a second</th>
            <th class="number">Sessions</th>
            <th>Providers</th>
            <th>Version</th>
            <th class="number">Last heard</th>
          </tr>
        </thead>
        <tbody>
          {workers.map(({ id, state, slots, providers, version, silent, checksASecond, sessions }) => (
            <tr key={id}>
              <td class="clipped strong">
                <Name text={id} />
              </td>
              <td>
                <Badge word={state} />
              </td>
              <td class="number">{slots.check ?? NOTHING}</td>
              <td class="number">{slots.model ?? NOTHING}</td>
              <td class="number">{checksASecond?.toFixed(1) ?? NOTHING}</td>
              <td class="number">{sessions ? `${sessions.open} of ${sessions.most}` : NOTHING}</td>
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
