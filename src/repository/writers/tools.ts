import { z } from "zod";
import { LONGEST_RESULT } from "../../loop/tools.js";
import { tool, type Tool } from "../../model/functions.js";
import type { Tree } from "../tree/tree.js";
import type { Workspace } from "../workspace.js";
import { sendable } from "./context.js";

const MOST_MATCHES = 60;
const LONGEST_MATCH = 200;

/** How a model reads more. Both tools see only the tree in memory, so no path can lead them anywhere else. */
export function readingTools({ withoutSecrets }: Workspace, tree: Tree): Tool[] {
  const readFile = tool({
    name: "read_file",
    description: "Returns a text file of the repository, or as much of it as fits.",
    schema: z.object({ path: z.string(), from_line: z.int().min(1).nullish().describe("The default is 1") }),

    run({ path, from_line }) {
      const text = sendable(tree).get(path.replace(/^(\.\/|\/work\/)/, ""));
      if (text === undefined) throw new Error("There is no such text file, or it is withheld. Use search to find one.");

      const first = from_line ?? 1;
      const lines = withoutSecrets(text)
        .split("\n")
        .slice(first - 1);

      let left = LONGEST_RESULT - 100;
      const shown = lines.filter((line, at) => (left -= line.length + 1) >= 0 || at === 0);
      const rest = shown.length < lines.length ? [`[... it goes on at line ${first + shown.length} ...]`] : [];

      return [...shown, ...rest].join("\n");
    },
  });

  const search = tool({
    name: "search",
    description: "Lists the paths and the lines of the repository that contain a text, in any case.",
    schema: z.object({ text: z.string().min(1).describe("Plain text, not a pattern") }),

    run({ text }) {
      const matches = (other: string): boolean => other.toLowerCase().includes(text.toLowerCase());
      const texts = [...sendable(tree)];

      // Secrets go first, or a search could spell one out.
      const lines = texts
        .filter(([, content]) => matches(content))
        .flatMap(([path, content]) =>
          withoutSecrets(content)
            .split("\n")
            .flatMap((line, at) => (matches(line) ? [`${path}:${at + 1}: ${line.slice(0, LONGEST_MATCH)}`] : [])),
        );

      const paths = texts.map(([path]) => path).filter(matches);
      return [...someOf(paths, "paths"), ...someOf(lines, "lines")].join("\n") || "Nothing contains it.";
    },
  });

  return [readFile, search];
}

function someOf(found: readonly string[], what: string): string[] {
  const rest = found.length - MOST_MATCHES;

  return [...found.slice(0, MOST_MATCHES), ...(rest > 0 ? [`[... and ${rest} more ${what} ...]`] : [])];
}
