import type { VNode } from "preact";
import { plain } from "../../record/wording.js";

const DEEPEST = 12;

/** JSON laid out for reading, with the line breaks of its texts as they are meant. */
export function Tree({ value, depth = 0 }: { value: unknown; depth?: number }): VNode {
  if (typeof value === "string") return <span class="leaf">{plain(value.replaceAll("\r\n", "\n"))}</span>;

  const entries = typeof value === "object" && value !== null && depth < DEEPEST ? Object.entries(value) : [];
  if (entries.length === 0) return <span class="leaf hljs-number">{plain(JSON.stringify(value) ?? "null")}</span>;

  return (
    <dl class="tree">
      {entries.map(([key, inner]) => (
        <div key={key} class={isShort(inner) ? "short" : undefined}>
          <dt>{plain(key)}</dt>
          <dd>
            <Tree value={inner} depth={depth + 1} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function isShort(value: unknown): boolean {
  return typeof value === "string" ? value.length < 60 && !value.includes("\n") : typeof value !== "object" || !value;
}
