import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Draft } from "../../draft/draft.js";
import { Badge } from "../parts/badge.js";
import { Switch } from "../parts/switch.js";
import { Code, Lines, Tally } from "./code.js";
import { diffOf } from "./diff.js";
import { languageOfPath } from "./highlight.js";
import { Patch } from "./patch.js";

/** Each file of a draft, and those of the one before that it no longer has. */
export function DraftFiles({ draft, previous }: { draft: Draft; previous?: Draft }): VNode {
  const [main, ...others] = draft.files;
  if (draft.changes || (others.length === 0 && main.path.endsWith(".patch")))
    return <Repair draft={draft} previous={previous} />;

  const now = new Map(draft.files.map(({ path, content }) => [path, content]));
  const before = new Map(previous?.files.map(({ path, content }) => [path, content]));

  return (
    <>
      {[...new Set([...now.keys(), ...before.keys()])].map((path) =>
        previous ? (
          <ChangedFile key={path} path={path} text={now.get(path)} earlier={before.get(path)} />
        ) : (
          <Code key={path} {...fileAt(path, now.get(path))} />
        ),
      )}
    </>
  );
}

/** A draft for a repository is a patch on the first tree. What differs from the last attempt's is shown first. */
function Repair({ draft, previous }: { draft: Draft; previous?: Draft }): VNode {
  const textsIn = (some?: Draft): Map<string, string | undefined> =>
    new Map(
      (some?.changes ?? [])
        .filter(({ base64, withheld }) => !base64 && !withheld)
        .map(({ path, kind, content }) => [path, kind === "deleted" ? undefined : content]),
    );
  const [before, now] = [textsIn(previous), textsIn(draft)];

  const again = [...now].filter(([path, text]) => before.has(path) && before.get(path) !== text);
  const putBack = (previous?.changes ?? []).filter(({ path }) =>
    draft.changes?.every((change) => change.path !== path),
  );

  return (
    <>
      {again.length + putBack.length > 0 && <p class="label">Since the last attempt</p>}
      {again.map(([path, text]) => (
        <ChangedFile key={path} path={path} text={text} earlier={before.get(path)} />
      ))}
      {putBack.map(({ path }) => (
        <p key={path} class="quiet">
          <code>{path}</code> is back as it stood
        </p>
      ))}
      <Patch text={draft.files[0].content} />
    </>
  );
}

function fileAt(path: string, text = ""): { name: string; text: string; language?: string; isProse: boolean } {
  return { name: path, text, language: languageOfPath(path), isProse: path.endsWith(".md") };
}

/** A text is undefined where the attempt has no such file. */
function ChangedFile({ path, text, earlier }: { path: string; text?: string; earlier?: string }): VNode {
  const file = fileAt(path, text);
  const diff = useMemo(() => diffOf(earlier ?? "", file.text, file.language), [earlier, text, path]);
  const [shown, setShown] = useState<"Diff" | "Whole">("Diff");

  const noted = (note: string): VNode => <Code {...file} tools={<span class="quiet">{note}</span>} />;

  if (earlier === undefined) return <Code {...file} tools={<Badge word="new" />} />;
  if (text === undefined) return <Lines {...file} lines={diff?.lines ?? []} tools={<Badge word="removed" />} />;
  if (text === earlier) return noted("as in the last attempt");
  if (!diff) return noted("too unlike the last attempt for a diff");
  if (diff.lines.every(({ change }) => change === "gap")) return noted("only its last line break has changed");

  const tools = (
    <>
      <Tally lines={diff.lines} />
      <Switch choices={["Diff", "Whole"]} chosen={shown} onChoose={setShown} />
    </>
  );

  return <Lines {...file} lines={shown === "Diff" ? diff.lines : diff.whole} tools={tools} />;
}
