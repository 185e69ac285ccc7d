import type { VNode } from "preact";
import { showCount } from "../figures.js";
import { amendQuery, type Query } from "../route.js";
import { Icon } from "./icon.js";

export const ROWS_A_PAGE = 50;

export interface Paged<Row> {
  shown: Row[];
  page: number;
  total: number;
}

export function paginate<Row>(rows: readonly Row[], query: Query): Paged<Row> {
  const page = Math.max(1, Math.min(Math.ceil(rows.length / ROWS_A_PAGE), Math.floor(Number(query.page)) || 1));

  return { shown: rows.slice((page - 1) * ROWS_A_PAGE, page * ROWS_A_PAGE), page, total: rows.length };
}

/** The foot of a card with a table. A new page is read from the top of that card. */
export function Pager({ paged: { shown, page, total } }: { paged: Paged<unknown> }): VNode {
  const start = (page - 1) * ROWS_A_PAGE;

  const turnTo = (number: number, button: HTMLElement): void => {
    amendQuery({ page: number > 1 ? String(number) : undefined });
    button.closest("section")?.scrollIntoView();
  };

  return (
    <footer>
      <span class="quiet" role="status">
        {showCount(Math.min(start + 1, total))} to {showCount(start + shown.length)} of {showCount(total)}
      </span>
      <button
        type="button"
        class="push"
        aria-label="Previous page"
        data-key="["
        disabled={page === 1}
        onClick={({ currentTarget }) => turnTo(page - 1, currentTarget)}
      >
        <Icon name="left" />
      </button>
      <button
        type="button"
        aria-label="Next page"
        data-key="]"
        disabled={start + ROWS_A_PAGE >= total}
        onClick={({ currentTarget }) => turnTo(page + 1, currentTarget)}
      >
        <Icon name="right" />
      </button>
    </footer>
  );
}
