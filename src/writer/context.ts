import { section } from "../loop/prompts.js";
import { hasProtectedName } from "../repository/tree/protected-names.js";
import { isSecret } from "../repository/tree/secrets.js";
import { isSource, textOf } from "../repository/tree/text.js";
import type { Tree } from "../repository/tree/tree.js";
import type { Workspace } from "../repository/workspace.js";
import { linesNamed, rankBlocks, rankFiles } from "./relevance.js";

/** Of the budget: for the names of other files, for tests, for functions ahead of whole files, and for one function. */
const SHARES = { listing: 0.1, tests: 0.25, blocks: 0.75, block: 0.2 };

const LINES_AROUND = 20;

/** What a file's heading and a mark for a gap take, at most. */
const [HEADING, GAP] = [110, 50];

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

export interface ContextRequest {
  tree: Tree;
  /** The paths that the writer has changed so far. */
  changed: readonly string[];
  /** What is known of the fault: a check's output, and the task's own words. */
  output: string;
  /** In characters. */
  budget: number;
}

/** What matters most to a failure: the failing tests and the functions that they lead to, then whole files, then names. */
export function contextFor(
  { protection, withoutSecrets, invocation }: Workspace,
  { tree, changed, output, budget }: ContextRequest,
): string {
  const texts = sendable(tree);
  const isTest = (path: string): boolean =>
    protection.covers(path) || (isSource(path) && hasProtectedName(path, () => false));
  const scores = rankFiles(texts, changed, `${output}\n${invocation.files.join("\n")}`);

  const scoreOf = (path: string): number => (scores.get(path) ?? 0) + (isSource(path) && !isTest(path) ? 0.01 : 0);
  const paths = [...texts.keys()].toSorted(
    (a, b) => scoreOf(b) - scoreOf(a) || a.split("/").length - b.split("/").length,
  );

  const selection = new Selection(texts, isTest, budget);
  const blocks = rankBlocks(texts, output, isTest);

  for (const { path, start, end, text } of blocks) {
    const named = linesNamed(path, output).filter((line) => start < line && line <= end);

    if (text.length <= SHARES.block * budget) selection.add(path, start, end, SHARES.blocks);
    else
      for (const line of [...named, start + LINES_AROUND])
        selection.add(path, line - LINES_AROUND, line + LINES_AROUND, SHARES.blocks);
  }

  // In a large tree, files that nothing points to would only be paid for. So would other tests in any tree.
  const sources = paths.filter((path) => isSource(path) && !isTest(path));
  const isSmall = sources.reduce((total, path) => total + (texts.get(path)?.length ?? 0), 0) < budget;
  const isWanted = (path: string): boolean =>
    isTest(path)
      ? scoreOf(path) >= 10 || selection.has(path)
      : scoreOf(path) > 0.5 || selection.has(path) || (isSmall && isSource(path));

  const wanted = paths.filter((path) => !GENERATED.test(path) && isWanted(path));
  for (const path of [...wanted.filter((one) => !isTest(one)), ...wanted.filter(isTest)]) {
    if (selection.add(path, 0, Infinity)) continue;

    for (const line of [...linesNamed(path, output), LINES_AROUND])
      selection.add(path, line - LINES_AROUND, line + LINES_AROUND);
  }

  const shown = paths
    .filter((path) => selection.has(path))
    .map((path) => {
      const heading = `Path: ${JSON.stringify(path)}${protection.covers(path) ? " (protected)" : ""}`;

      return section("file", `${heading}\n\n${withoutSecrets(selection.textOf(path))}`);
    });
  const others = paths.filter((path) => !selection.has(path));

  return [...shown, listingOf(others, budget * SHARES.listing - 80)].filter(Boolean).join("\n\n");
}

/** The lines that have been chosen of each file. */
class Selection {
  private readonly chosen = new Map<string, Set<number>>();
  private readonly used = { all: 0, tests: 0 };

  constructor(
    private readonly texts: ReadonlyMap<string, string>,
    private readonly isTest: (path: string) => boolean,
    private readonly budget: number,
  ) {}

  has(path: string): boolean {
    return this.chosen.has(path);
  }

  /** Takes all of these lines, if they keep it within a share of the budget, and says whether it did. */
  add(path: string, start: number, end: number, share = 1 - SHARES.listing): boolean {
    const { used, budget } = this;
    if (used.all + GAP > share * budget) return false;

    const lines = this.linesOf(path);
    const chosen = this.chosen.get(path) ?? new Set<number>();
    const added = [...lines.keys()].slice(Math.max(0, start), end).filter((at) => !chosen.has(at));

    const frame = GAP + (this.has(path) ? 0 : HEADING + path.length);
    const cost = added.reduce((total, at) => total + (lines[at]?.length ?? 0) + 1, frame);
    const ofTests = this.isTest(path) ? cost : 0;

    if (added.length === 0) return true;
    if (used.all + cost > share * budget || used.tests + ofTests > SHARES.tests * budget) return false;

    for (const at of added) chosen.add(at);
    this.chosen.set(path, chosen);
    used.all += cost;
    used.tests += ofTests;

    return true;
  }

  textOf(path: string): string {
    const lines = this.linesOf(path);
    const order = [...(this.chosen.get(path) ?? [])].toSorted((a, b) => a - b);
    const gap = (from: number, to: number): string[] =>
      from < to ? [`[... lines ${from + 1} to ${to} are not shown ...]`] : [];

    return [
      ...order.flatMap((at, index) => [...gap((order[index - 1] ?? -1) + 1, at), lines[at]]),
      ...gap((order.at(-1) ?? -1) + 1, lines.length),
    ].join("\n");
  }

  private linesOf(path: string): string[] {
    return this.texts.get(path)?.split("\n") ?? [];
  }
}

function listingOf(paths: readonly string[], room: number): string {
  let left = room;
  const listed = paths.filter((path) => (left -= path.length + 1) >= 0).toSorted();
  const rest = paths.length > listed.length ? [`[... and ${paths.length - listed.length} more ...]`] : [];

  return paths.length === 0 ? "" : section("other_files", [...listed, ...rest].join("\n"));
}
