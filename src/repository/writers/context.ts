import { section } from "../../loop/prompts.js";
import { isSecret } from "../tree/secrets.js";
import { isSource, textOf } from "../tree/text.js";
import type { Tree } from "../tree/tree.js";
import type { Workspace } from "../workspace.js";
import { DEFINITION, linesNamed, rank } from "./relevance.js";

const SHARE_OF_THE_LISTING = 0.1;
const SHARE_OF_ONE_FILE = 0.35;
const LINES_AROUND = 40;

const GENERATED = /(^|\/)([^/]*[.-]lock(\.\w+)?|go\.sum|LICEN[CS]E[^/]*|[^/]*\.(map|svg|min\.\w+))$/;

/** The texts that may be sent to a model, by their paths. */
export function sendable(tree: Tree): Map<string, string> {
  return new Map(
    [...tree].flatMap(([path, file]) => {
      const text = isSecret(path, file) ? undefined : textOf(file);
      return text === undefined ? [] : [[path, text] as const];
    }),
  );
}

/** The files that matter most to a failure, and the names of others, within the run's budget of characters. */
export function contextFor(workspace: Workspace, tree: Tree, changed: readonly string[], output: string): string {
  const { context_size: budget, protection, withoutSecrets } = workspace;
  const texts = sendable(tree);
  const { scores, clues } = rank(texts, changed, `${output}\n${workspace.invocation.files.join("\n")}`);

  const scoreOf = (path: string): number => (scores.get(path) ?? 0) + (isSource(path) ? 0.01 : 0);
  const paths = [...texts.keys()].toSorted(
    (a, b) => scoreOf(b) - scoreOf(a) || a.split("/").length - b.split("/").length,
  );

  // In a large tree, files that nothing points to would only be paid for.
  const isSmall = [...texts].reduce((total, [path, text]) => total + (isSource(path) ? text.length : 0), 0) < budget;
  const wanted = paths.filter((path) => !GENERATED.test(path) && (scoreOf(path) > 0.5 || (isSmall && isSource(path))));

  const shown = new Map<string, string>();
  let left = budget * (1 - SHARE_OF_THE_LISTING);

  for (const path of wanted) {
    const heading = `Path: ${JSON.stringify(path)}${protection.covers(path) ? " (protected)" : ""}\n\n`;
    const room = Math.min(left - heading.length - 20, budget * (isSmall ? 1 : SHARE_OF_ONE_FILE));
    if (room < 200) break;

    const file = section(
      "file",
      heading + partOf(withoutSecrets(texts.get(path) ?? ""), room, linesNamed(path, output), clues),
    );
    shown.set(path, file);
    left -= file.length + 2;
  }

  const others = paths.filter((path) => !shown.has(path));
  return [...shown.values(), listingOf(others, budget * SHARE_OF_THE_LISTING - 80)].filter(Boolean).join("\n\n");
}

/** A text if it fits, or else the surroundings of the lines that matter, and then its start. */
function partOf(text: string, room: number, named: readonly number[], clues: ReadonlySet<string>): string {
  if (text.length <= room) return text;

  const lines = text.split("\n");
  const defining = lines.flatMap((line, at) =>
    [...line.matchAll(DEFINITION)].some(([, name = ""]) => clues.has(name)) ? [at] : [],
  );
  const around = (at: number, before: number): number[] =>
    Array.from({ length: LINES_AROUND }, (_, step) => at - before + step);

  const kept = new Set<number>();
  let left = room - 60;

  for (const at of [
    ...named.flatMap((line) => around(line, 25)),
    ...defining.flatMap((line) => around(line, 2)),
    ...lines.keys(),
  ]) {
    if (lines[at] === undefined || kept.has(at)) continue;

    left -= lines[at].length + 1 + (kept.has(at - 1) ? 0 : 60);
    if (left < 0) break;
    kept.add(at);
  }

  const gap = (from: number, to: number): string[] =>
    from < to ? [`[... lines ${from + 1} to ${to} are not shown ...]`] : [];
  const order = [...kept].toSorted((a, b) => a - b);

  return [
    ...order.flatMap((at, index) => [...gap((order[index - 1] ?? -1) + 1, at), lines[at]]),
    ...gap((order.at(-1) ?? -1) + 1, lines.length),
  ].join("\n");
}

function listingOf(paths: readonly string[], room: number): string {
  let left = room;
  const listed = paths.filter((path) => (left -= path.length + 1) >= 0).toSorted();
  const rest = paths.length > listed.length ? [`[... and ${paths.length - listed.length} more ...]`] : [];

  return paths.length === 0 ? "" : section("other_files", [...listed, ...rest].join("\n"));
}
