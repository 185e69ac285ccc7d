import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Draft } from "../../draft/draft.js";
import { Switch } from "../parts/switch.js";
import { Code, Lines } from "./code.js";
import { diffOf } from "./diff.js";
import { languageOfPath } from "./highlight.js";

/** Each file of a draft, and those of the one before that it no longer has. */
export function DraftFiles({ draft, previous }: { draft: Draft; previous?: Draft }): VNode {
  if (draft.changes) return <Repair draft={draft} previous={previous} />;

  const now = new Map(draft.files.map(({ path, content }) => [path, content]));
  const before = new Map(previous?.files.map(({ path, content }) => [path, content]));

  return (
    <>
      {[...new Set([...now.keys(), ...before.keys()])].map((path) => {
        const file = fileAt(path, now.get(path) ?? "");
        return previous ? (
          <ChangedFile key={path} {...file} earlier={before.get(path) ?? ""} />
        ) : (
          <Code key={path} {...file} />
        );
      })}
    </>
  );
}

/** A draft of `fix` is a patch on the first tree. Files that the last attempt also changed get their own diff. */
function Repair({ draft, previous }: { draft: Draft; previous?: Draft }): VNode {
  const textsIn = (some?: Draft): [string, string][] =>
    (some?.changes ?? [])
      .filter(({ base64, withheld }) => !base64 && !withheld)
      .map(({ path, content }) => [path, content]);
  const before = new Map(textsIn(previous));

  return (
    <>
      {textsIn(draft).map(([path, text]) => {
        const earlier = before.get(path) ?? text;
        return earlier !== text && <ChangedFile key={path} {...fileAt(path, text)} earlier={earlier} />;
      })}
      <Code name="All that differs from the tree as it stood" text={draft.files[0].content} language="diff" />
    </>
  );
}

function fileAt(path: string, text: string): Omit<ChangedFileProps, "earlier"> {
  return { name: path, text, language: languageOfPath(path), isProse: path.endsWith(".md") };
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
  const [shown, setShown] = useState<"Diff" | "Whole">("Diff");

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
