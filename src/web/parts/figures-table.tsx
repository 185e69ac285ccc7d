import type { ComponentChildren, VNode } from "preact";
import type { Figures } from "../../report/groups.js";
import { distinctRatesIn } from "../../report/rates.js";
import { NOTHING, showCost, showCount } from "../figures.js";
import { RateCell } from "./rate.js";

export interface FiguresRow {
  key: string;
  /** A cell for each of the table's own columns, which say whose figures these are. */
  labels: ComponentChildren[];
  figures: Figures;
}

/** A row for each run or group, with every rate that any of them has. */
export function FiguresTable({ header, rows }: { header: string[]; rows: FiguresRow[] }): VNode {
  const rates = distinctRatesIn(rows.map(({ figures }) => figures));
  const hasCost = rows.some(({ figures }) => figures.cost_usd !== 0);

  return (
    <div class="scroller" tabIndex={0}>
      <table class="rows">
        <thead>
          <tr>
            {header.map((name) => (
              <th key={name}>{name}</th>
            ))}
            {[...rates.map(({ title }) => title), "Tasks", "Solved samples", ...(hasCost ? ["Cost"] : [])].map(
              (name) => (
                <th key={name} class="number">
                  {name}
                </th>
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {rows.map(({ key, labels, figures }) => (
            <tr key={key}>
              {labels.map((label, at) => (
                <td key={at} class="clipped">
                  {label}
                </td>
              ))}
              {rates.map(({ name, of }) => {
                const [rate, interval] = of(figures);
                return <RateCell key={name} rate={rate} interval={interval} />;
              })}
              <td class="number">{showCount(figures.tasks)}</td>
              <td class="number">
                {showCount(figures.solved)} of {showCount(figures.samples)}
              </td>
              {hasCost && <td class="number">{figures.cost_usd === 0 ? NOTHING : showCost(figures.cost_usd)}</td>}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
