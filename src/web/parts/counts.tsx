import type { VNode } from "preact";
import { inWords, showCount, sum } from "../figures.js";
import { toneOf } from "./badge.js";

interface CountsProps {
  counts: readonly [word: string, count: number][];
  chosen: string | undefined;
  /** Given undefined when the chosen one is pressed again. */
  onChoose?: (word: string | undefined) => void;
}

/** A bar for each word, as long as its share of the total. */
export function Counts({ counts, chosen, onChoose }: CountsProps): VNode {
  const total = sum(counts.map(([, count]) => count));

  return (
    <div class="counts">
      {counts.map(([word, count]) => (
        <button
          key={word}
          type="button"
          aria-pressed={word === chosen}
          disabled={!onChoose}
          onClick={() => onChoose?.(word === chosen ? undefined : word)}
        >
          <span>{inWords(word)}</span>
          <span class="bar">
            <span class={toneOf(word)} style={{ width: `${(100 * count) / total}%` }} />
          </span>
          <strong>{showCount(count)}</strong>
        </button>
      ))}
    </div>
  );
}
