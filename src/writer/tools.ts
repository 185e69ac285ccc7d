import { runInNewContext } from "node:vm";
import { z } from "zod";
import { LONGEST_RESULT, RUN_COMMAND, definitionOf } from "../loop/tools.js";
import { tool, type Tool } from "../model/functions.js";
import { matcher } from "../repository/tree/protection.js";
import type { Tree } from "../repository/tree/tree.js";
import type { Workspace } from "../repository/workspace.js";
import { sendable } from "./context.js";
import { EditsReply, pathIn } from "./edits.js";

const MOST_MATCHES = 80;
const MOST_LISTED = 300;
const LONGEST_MATCH = 200;

/** A pattern can take for ever, and the worker has other jobs. */
const SEARCH_MS = 2000;

const where = z.string().nullish().describe("A folder, a file or a glob such as *.py. The default is all");

export const RunCommandInput = z.object({
  command: z
    .string()
    .max(50_000)
    .refine((text) => !text.includes("\0"))
    .describe("For sh"),
  edits: EditsReply.shape.edits.nullish().describe("Changes to try out. They hold for this call only"),
});

export const RUN_COMMAND_TOOL = definitionOf(
  RUN_COMMAND,
  "Runs a shell command in a new sandbox that has the repository as it now stands, with its dependencies, and returns " +
    "its exit status and what it printed. Use it to reproduce the fault, and to try out a fix before you answer. " +
    "There is no network and no git history, and nothing is kept: only the edits in your answer change the repository.",
  RunCommandInput,
);

/** How a model reads more. These see only the tree in memory, so no path can lead them anywhere else. */
export function readingTools(workspace: Workspace, tree: Tree): Tool[] {
  const { withoutSecrets, root } = workspace;
  const within = (path: string | null | undefined): string[] =>
    withTimeLimit(() => [...tree.keys()].filter(matcher([path ? pathIn(workspace, tree, path) || "." : "."], root)));

  const readFile = tool({
    name: "read_file",
    description:
      "Returns the lines of a text file, as many as fit. Each starts with its number and a tab, which are not in the file.",
    schema: z.object({
      path: z.string(),
      from_line: z.int().min(1).nullish().describe("The default is 1"),
      to_line: z.int().min(1).nullish(),
    }),

    run({ path, from_line, to_line }) {
      const text = sendable(tree).get(pathIn(workspace, tree, path));
      if (text === undefined)
        throw new Error("There is no such text file, or it is withheld. Use list_files to find one.");

      const first = from_line ?? 1;
      const all = withoutSecrets(text).replace(/\n$/, "").split("\n");
      const lines = all.slice(first - 1, to_line ?? undefined).map((line, at) => `${first + at}\t${line}`);

      let left = LONGEST_RESULT - 100;
      const shown = lines.filter((line, at) => (left -= line.length + 1) >= 0 || at === 0);
      const next = first + shown.length;

      return [
        ...shown,
        ...(next <= all.length || shown.length === 0 ? [`[... it has ${all.length} lines ...]`] : []),
      ].join("\n");
    },
  });

  const search = tool({
    name: "search",
    description: "Lists the lines of the repository that match a pattern, each with its path and number.",
    schema: z.object({
      pattern: z
        .string()
        .min(1)
        .describe("A JavaScript regular expression. If it has no capital letter, case is ignored"),
      path: where,
    }),

    run({ pattern, path }) {
      const expression = new RegExp(pattern, /\p{Lu}/u.test(pattern.replace(/\\./g, "")) ? "" : "i");
      const wanted = new Set(within(path));

      // Secrets are removed before matching, or repeated searches could reveal one letter by letter.
      const texts = [...sendable(tree)]
        .filter(([name]) => wanted.has(name))
        .map(([name, text]) => [name, withoutSecrets(text)]);

      const find = (): string[] =>
        texts.flatMap(([name, text = ""]) =>
          text
            .split("\n")
            .flatMap((line, at) =>
              expression.test(line) ? [`${name}:${at + 1}: ${line.slice(0, LONGEST_MATCH)}`] : [],
            ),
        );

      return someOf(withTimeLimit(find), MOST_MATCHES) || "Nothing matches.";
    },
  });

  const listFiles = tool({
    name: "list_files",
    description: "Lists files. Where there are many, it lists their folders, each with a count.",
    schema: z.object({ path: where }),
    run: ({ path }) => listing(within(path)) || "There is no such file or folder.",
  });

  return [readFile, search, listFiles];
}

function withTimeLimit(find: () => string[]): string[] {
  return z.array(z.string()).parse(runInNewContext("find()", { find }, { timeout: SEARCH_MS }));
}

/** Folds the deepest folders until it is short enough. */
function listing(paths: readonly string[]): string {
  let lines: string[] = [];

  for (let depth = 1; ; depth++) {
    const counts = new Map<string, number>();
    for (const path of paths) {
      const parts = path.split("/");
      const name = parts.length > depth ? `${parts.slice(0, depth).join("/")}/` : path;

      counts.set(name, (counts.get(name) ?? 0) + 1);
    }

    if (counts.size > MOST_LISTED && lines.length > 1) break;

    lines = Array.from(counts, ([name, count]) => (name.endsWith("/") ? `${name} (${count} files)` : name)).toSorted();
    if (![...counts.keys()].some((name) => name.endsWith("/"))) break;
  }

  return someOf(lines, MOST_LISTED);
}

function someOf(found: readonly string[], most: number): string {
  const rest = found.length - most;

  return [...found.slice(0, most), ...(rest > 0 ? [`[... and ${rest} more ...]`] : [])].join("\n");
}
