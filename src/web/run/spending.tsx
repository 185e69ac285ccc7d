import type { VNode } from "preact";
import { tokensIn } from "../../loop/tokens.js";
import { ROLE_NAMES } from "../../record/wording.js";
import type { Overview } from "../../report/views/run.js";
import { showCost, showCount } from "../figures.js";
import { Card } from "../parts/page.js";

export function Spending({ summary }: { summary: Overview["summary"] }): VNode {
  const bills = new Map(Object.entries(summary.by_role));

  return (
    <Card title="Cost by role" note={summary.cost_usd === null ? "--price gives a price that is unknown" : undefined}>
      <div class="scroller" tabIndex={0}>
        <table class="rows">
          <thead>
            <tr>
              <th>Role</th>
              {["Calls", "Tokens in", "From the cache", "Tokens out", "Searches", "Cost"].map((name) => (
                <th key={name} class="number">
                  {name}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {Object.entries(ROLE_NAMES).map(([role, name]) => {
              const bill = bills.get(role);
              if (!bill) return null;

              const { usage } = bill;
              const counts = [
                usage.calls,
                tokensIn(usage),
                usage.cache_read_tokens,
                usage.output_tokens,
                usage.web_searches,
              ];
              return (
                <tr key={role}>
                  <td>{name}</td>
                  {counts.map((count, column) => (
                    <td key={column} class="number">
                      {showCount(count)}
                    </td>
                  ))}
                  <td class="number strong">{showCost(bill.cost_usd)}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      </div>
    </Card>
  );
}
