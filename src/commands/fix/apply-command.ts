import { existsSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { shellWord } from "../../host/shell.js";
import { type FixSettings, startOf } from "../../loop/settings.js";
import { inline } from "../../record/wording.js";

/** What applies a patch of the tree, when it is typed where `fix` was started. `patch` is a path from there. */
export function applyCommand({ root, folder }: Pick<FixSettings, "root" | "folder">, patch: string): string {
  let top = root;
  while (!existsSync(join(top, ".git")) && top !== dirname(top)) top = dirname(top);

  // Git skips, without a word, every file of a patch that is not under the folder that it runs in.
  const prefix = existsSync(join(top, ".git")) ? relative(top, root) : "";
  const apply = ["apply", ...(prefix ? [`--directory=${inline(prefix)}`] : [])];
  const words =
    folder === undefined
      ? [...apply, patch]
      : [
          "-C",
          relative(startOf({ root, folder }), root),
          ...apply,
          patch.startsWith("/") ? patch : join(folder, patch),
        ];

  return ["git", ...words].map(shellWord).join(" ");
}
