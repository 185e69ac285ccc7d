import type { VNode } from "preact";
import { showCount } from "../figures.js";
import { toneOf } from "./badge.js";

interface ChipProps {
  word: string;
  count: number;
  isPressed: boolean;
  onPress: () => void;
}

/** One choice of a filter, with how many rows it would show. */
export function Chip({ word, count, isPressed, onPress }: ChipProps): VNode {
  return (
    <button type="button" class="chip" aria-pressed={isPressed} onClick={onPress}>
      {word !== "all" && <i class={`dot ${toneOf(word)}`} />}
      {word} <span class="quiet">{showCount(count)}</span>
    </button>
  );
}
