import type { VNode } from "preact";
import type { Interval } from "../../record/summary.js";
import { NOTHING, showShare } from "../figures.js";

interface RateProps {
  /** Undefined if there is no such rate, and null while it is unknown. */
  rate: number | null | undefined;
  interval: Interval | undefined;
}

/** A rate and its interval, on a track from 0 to 100%. */
export function Range({ rate, interval }: RateProps): VNode {
  return (
    <span class="range good">
      {interval && <span style={{ left: `${100 * interval[0]}%`, right: `${100 * (1 - interval[1])}%` }} />}
      {typeof rate === "number" && <i style={{ left: `${100 * rate}%` }} />}
    </span>
  );
}

/** An item of a list with the class "rates". */
export function RateLine({ name, rate, interval }: RateProps & { name: VNode | string }): VNode {
  return (
    <li>
      <span>{name}</span>
      <Range rate={rate} interval={interval} />
      <span class="quiet">{interval?.map(showShare).join(" to ")}</span>
      <strong>{typeof rate === "number" ? showShare(rate) : NOTHING}</strong>
    </li>
  );
}

export function RateCell({ rate, interval }: RateProps): VNode {
  if (typeof rate !== "number") return <td class="number quiet">{rate === null ? "unknown" : NOTHING}</td>;

  return (
    <td class="number rate">
      <span class="strong">{showShare(rate)}</span> <small>{interval?.map(showShare).join(" to ")}</small>
      <Range rate={rate} interval={interval} />
    </td>
  );
}
