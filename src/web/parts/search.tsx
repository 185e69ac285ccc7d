import type { VNode } from "preact";
import { amendQuery } from "../route.js";
import { Icon } from "./icon.js";

export function Search({ label, text = "" }: { label: string; text: string | undefined }): VNode {
  return (
    <label class="search">
      <Icon name="search" />
      <input
        type="search"
        aria-label={label}
        placeholder={label}
        value={text}
        data-key="/"
        onInput={({ currentTarget }) =>
          amendQuery({ search: currentTarget.value, page: undefined, anywhere: undefined })
        }
      />
      <kbd aria-hidden="true">/</kbd>
    </label>
  );
}
