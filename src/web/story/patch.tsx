import { parsePatch, type StructuredPatch } from "diff";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { many } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Switch } from "../parts/switch.js";
import { Code, Lines, Tally } from "./code.js";
import { languageOfPath, type Line, linesOf } from "./highlight.js";

const FILES_AT_FIRST = 20;
const MOST_HIGHLIGHTED = 500;
const NO_FILE = "/dev/null";

/** A patch file by file. One that cannot be read as a patch is shown as it came. */
export function Patch({ text }: { text: string }): VNode {
  const files = useMemo(() => filesIn(text), [text]);
  const [shown, setShown] = useState<"By file" | "Raw">("By file");
  const [most, setMost] = useState(FILES_AT_FIRST);

  if (text.trim() === "") return <p class="quiet">The patch is empty.</p>;

  const raw = <Code name="The patch" text={text} language="diff" />;
  if (files.length === 0) return raw;

  return (
    <>
      <div class="headline">
        <span class="label">The patch on the tree as it stood: {many(files.length, "file")}</span>
        <span class="push">
          <Switch choices={["By file", "Raw"]} chosen={shown} onChoose={setShown} />
        </span>
      </div>
      {shown === "Raw" ? raw : files.slice(0, most).map((file, at) => <PatchedFile key={at} file={file} />)}
      {shown !== "Raw" && files.length > most && (
        <button type="button" onClick={() => setMost(10 * most)}>
          Show more of the other {many(files.length - most, "file")}
        </button>
      )}
    </>
  );
}

function filesIn(text: string): StructuredPatch[] {
  try {
    return parsePatch(text).filter(({ oldFileName, newFileName }) => oldFileName ?? newFileName);
  } catch {
    return [];
  }
}

function PatchedFile({ file }: { file: StructuredPatch }): VNode {
  const [from = NO_FILE, to = NO_FILE] = [file.oldFileName, file.newFileName].map((name) =>
    name?.replace(/^[ab]\//, ""),
  );
  const path = to === NO_FILE ? from : to;
  const lines = useMemo(() => linesIn(file, languageOfPath(path)), [file]);

  const marks = [
    (file.isCreate || from === NO_FILE) && "new",
    (file.isDelete || to === NO_FILE) && "removed",
    file.isRename && "renamed",
    file.isCopy && "copied",
    file.isBinary && "binary",
    file.oldMode && file.newMode && file.oldMode !== file.newMode && `mode ${file.newMode.slice(-3)}`,
  ];

  const tools = (
    <>
      {marks.map((word) => word && <Badge key={word} word={word} />)}
      <Tally lines={lines} />
    </>
  );

  return <Lines name={file.isRename || file.isCopy ? `${from} → ${to}` : path} text="" lines={lines} tools={tools} />;
}

/** Each line is highlighted alone, since a hunk may begin inside a string. */
function linesIn({ hunks }: StructuredPatch, language: string | undefined): Line[] {
  return hunks.flatMap(({ newStart, lines }, at) => {
    let number = newStart;

    const body = lines
      .filter((line) => !line.startsWith("\\"))
      .map((line, place): Line => {
        const tokens = linesOf(line.slice(1), place < MOST_HIGHLIGHTED ? language : undefined)[0]?.tokens ?? [];
        if (line.startsWith("-")) return { change: "removed", tokens };

        return { number: number++, change: line.startsWith("+") ? "added" : undefined, tokens };
      });

    return at === 0 ? body : [{ change: "gap", tokens: [{ text: `from line ${newStart}` }] }, ...body];
  });
}
