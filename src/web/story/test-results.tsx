import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TestResult } from "../../check/verdict.js";
import { showCounts } from "../../record/wording.js";
import { inWords, many } from "../figures.js";
import { Badge, toneOf } from "../parts/badge.js";
import { Name } from "../parts/name.js";

const SHOWN_AT_FIRST = 8;

/** A cell for each test, in the order in which they ran, and then their names with the failures first. */
export function TestResults({ tests }: { tests: readonly TestResult[] }): VNode {
  const [isWhole, setWhole] = useState(false);

  const rank = ({ verdict }: TestResult): number => ["skipped", "passed"].indexOf(verdict);
  const inOrder = tests.toSorted((a, b) => rank(a) - rank(b));
  const shown =
    isWhole || tests.length <= SHOWN_AT_FIRST
      ? inOrder
      : inOrder.filter((test) => rank(test) < 0).slice(0, SHOWN_AT_FIRST);

  const counts: Record<string, number> = {};
  for (const { verdict } of inOrder) counts[inWords(verdict)] = (counts[inWords(verdict)] ?? 0) + 1;

  return (
    <div class="test-results">
      <div class="cells" role="img" aria-label={showCounts(counts)}>
        {tests.map(({ name, verdict }, at) => (
          <i key={at} class={toneOf(verdict)} title={`${name}: ${inWords(verdict)}`} />
        ))}
      </div>
      {shown.length > 0 && (
        <ul class="findings" aria-label="Tests">
          {shown.map(({ name, verdict }, at) => (
            <li key={at}>
              <Badge word={verdict} />
              <code>
                <Name text={name} />
              </code>
            </li>
          ))}
        </ul>
      )}
      {shown.length < tests.length && (
        <button type="button" class="small" onClick={() => setWhole(true)}>
          Show all {many(tests.length, "test")}
        </button>
      )}
    </div>
  );
}
