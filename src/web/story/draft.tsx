import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Draft } from "../../task/draft.js";
import { Switch } from "../parts/switch.js";
import { Code, Lines } from "./code.js";
import { diffOf } from "./diff.js";
import { languageOfPath } from "./highlight.js";

/** Each file of a draft, and those of the one before that it no longer has. */
export function DraftFiles({ draft, previous }: { draft: Draft; previous?: Draft }): VNode {
  const now = new Map(draft.files.map(({ path, content }) => [path, content]));
  const before = new Map(previous?.files.map(({ path, content }) => [path, content]));

  // The one file of a draft of `fix` is a patch, and the first of those is empty.
  const isPatch = draft.changes !== undefined;
  const hasEarlier = previous !== undefined && (!isPatch || previous.files[0].content !== "");

  return (
    <>
      {[...new Set([...now.keys(), ...before.keys()])].map((path) => {
        const file = { name: path, text: now.get(path) ?? "", language: isPatch ? "diff" : languageOfPath(path) };
        const isProse = path.endsWith(".md");

        return hasEarlier ? (
          <ChangedFile key={path} {...file} isProse={isProse} earlier={before.get(path) ?? ""} />
        ) : (
          <Code key={path} {...file} isProse={isProse} />
        );
      })}
    </>
  );
}

interface ChangedFileProps {
  name: string;
  text: string;
  earlier: string;
  language: string | undefined;
  isProse: boolean;
}

function ChangedFile({ earlier, ...file }: ChangedFileProps): VNode {
  const { name, text, language, isProse } = file;
  const diff = useMemo(() => diffOf(earlier, text, language), [earlier, text, language]);
  const isTelling = diff !== undefined && diff.added + diff.removed > 0 && language !== "diff";
  const [shown, setShown] = useState<"Diff" | "Whole">(isTelling ? "Diff" : "Whole");

  if (!diff) return <Code {...file} tools={<span class="quiet">too unlike the last attempt for a diff</span>} />;
  if (diff.added + diff.removed === 0)
    return <Code {...file} tools={<span class="quiet">as in the last attempt</span>} />;

  const tools = (
    <>
      <span class="ink good">+{diff.added}</span>
      <span class="ink bad">−{diff.removed}</span>
      <Switch choices={["Diff", "Whole"]} chosen={shown} onChoose={setShown} />
    </>
  );
  const lines = shown === "Diff" ? diff.lines : diff.whole;

  return <Lines name={name} text={text} lines={lines} isProse={isProse} tools={tools} />;
}
