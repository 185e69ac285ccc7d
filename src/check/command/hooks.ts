import type { SandboxFile } from "../../sandbox/sandbox.js";
import { readSources } from "../../sandbox/sources.js";

export const HOOKS = ".tillgreen";

/** Takes the command as its one argument. */
export const RUN_SCRIPT = `${HOOKS}/run.sh`;

/** The hooks give their own reports this suffix too, though those are not XML, so that they are collected. */
export const REPORTS = { suffix: ".xml", bytes: 32 * 2 ** 20 };

/** sandbox-images/command, and the absolute paths by which its hooks know the draft. */
export function hooksFor(draftPaths: readonly string[]): SandboxFile[] {
  const hooks = [...readSources("command"), { path: "draft.json", content: JSON.stringify(draftPaths) }];

  return hooks.map((file) => ({ ...file, path: `${HOOKS}/${file.path}` }));
}
