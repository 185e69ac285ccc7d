import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { many } from "../figures.js";
import { Name } from "../parts/name.js";
import { linesOf, type Line } from "./highlight.js";

const LINES_AT_FIRST = 120;

interface CodeProps {
  text: string;
  name?: string;
  language?: string;
  isProse?: boolean;
  /** Without a bar above it, or numbers. */
  isBare?: boolean;
  tools?: ComponentChildren;
}

export function Code(props: CodeProps): VNode {
  const lines = useMemo(() => linesOf(props.text, props.language), [props.text, props.language]);
  return <Lines {...props} lines={lines} />;
}

export function Lines({ lines, text, name, isProse, isBare, tools }: CodeProps & { lines: Line[] }): VNode {
  const [most, setMost] = useState(LINES_AT_FIRST);
  const hidden = lines.length - most;

  return (
    <figure class={["code", isProse ? "prose" : "", isBare ? "bare" : ""].join(" ")}>
      {!isBare && (
        <figcaption>
          <code>
            <Name text={name ?? ""} />
          </code>
          {tools}
          {text !== "" && <CopyButton text={text} />}
        </figcaption>
      )}
      {text === "" && lines.every(({ tokens }) => tokens.length === 0) ? (
        <p class="blank quiet">No lines</p>
      ) : (
        <pre>
          {lines.slice(0, most).map(({ number, change, tokens }, at) => {
            const Tag = change === "added" ? "ins" : change === "removed" ? "del" : "span";
            return (
              <Tag key={at} class={change === "gap" ? "line gap" : "line"} data-number={number}>
                {tokens.map((token, place) =>
                  token.kind ? (
                    <span key={place} class={token.kind}>
                      {token.text}
                    </span>
                  ) : (
                    token.text
                  ),
                )}
                {"\n"}
              </Tag>
            );
          })}
        </pre>
      )}
      {hidden > 0 && (
        <button type="button" class="more" onClick={() => setMost(20 * most)}>
          Show more of the other {many(hidden, "line")}
        </button>
      )}
    </figure>
  );
}

/** How many lines were added and removed. */
export function Tally({ lines }: { lines: readonly Line[] }): VNode {
  const count = (wanted: Line["change"]): number => lines.filter(({ change }) => change === wanted).length;

  return (
    <>
      <span class="ink good">+{count("added")}</span>
      <span class="ink bad">−{count("removed")}</span>
    </>
  );
}

/** A browser has a clipboard only for loopback, HTTPS and files. Text that has lost a control character is not offered. */
function CopyButton({ text }: { text: string }): VNode | null {
  const [label, setLabel] = useState("Copy");
  if (!isSecureContext || text.includes("\ufffd")) return null;

  const copy = (): void => {
    navigator.clipboard.writeText(text).then(
      () => setLabel("Copied"),
      () => setLabel("Not allowed"),
    );
  };

  return (
    <button type="button" class="small" onClick={copy} onBlur={() => setLabel("Copy")}>
      {label}
    </button>
  );
}
