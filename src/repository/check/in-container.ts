import { containerPlace } from "../../check/command/checker.js";
import { HOOKS, hooksFor } from "../../check/command/hooks.js";
import { TillgreenError } from "../../errors.js";
import { shellWord } from "../../host/shell.js";
import { showSize } from "../../input/quantity.js";
import { diskSpace, PLACES, roomFor } from "../../sandbox/docker/restrictions.js";
import type { Limits } from "../../sandbox/limits.js";
import { NO_ENDING, type Sandbox, SandboxFault, type SandboxFile } from "../../sandbox/sandbox.js";
import { readSources } from "../../sandbox/sources.js";
import type { Tree } from "../tree/tree.js";
import { commandIn, type Workspace } from "../workspace.js";
import type { TreePlace } from "./check.js";

const { home } = PLACES.candidate;

/** A new container for each check, in which the protected files are root's. */
export function inContainer(workspace: Workspace, sandbox: Sandbox, image: string, vanishedBefore: boolean): TreePlace {
  return ({ tree, written, limits }, onCopy) => {
    const files = filesOf(tree);
    const scripts = [...readSources("project"), { path: "links.sh", content: linkScript(tree) }];
    const place = containerPlace(
      sandbox,
      { image, limits },
      {
        argv: ["sh", `${HOOKS}/enter.sh`, commandIn(home, workspace)],
        env: hangSettings(limits),
        fixed: files.filter(({ path }) => workspace.protection.covers(path)),
        files: [
          ...files.filter(({ path }) => !workspace.protection.covers(path)),
          ...hooksFor(written.map((path) => `${home}/${path}`)),
          ...scripts.map((script) => ({ ...script, path: `${HOOKS}/${script.path}` })),
        ],
      },
    );
    onCopy(home);

    return (hear, signal) =>
      place(hear, signal).catch((error: unknown) => {
        if (error instanceof SandboxFault && error.vanished && vanishedBefore) return NO_ENDING;
        throw error;
      });
  };
}

/** Has pytest say where a test hangs, while there is still time. */
export function hangSettings({ timeout }: Limits): string[] {
  return [`TILLGREEN_HANG_SECONDS=${timeout / 2}`];
}

/** A container's files live in its memory. */
export function assertFits(tree: Tree, limits: Limits): void {
  const [needed, room] = [roomFor(filesOf(tree)) + 2 ** 20, diskSpace(limits).candidate];
  if (needed <= room) return;

  throw new TillgreenError(
    `The tree takes ${showSize(needed)} in a container, which has room for ${showSize(room)}. ` +
      `Give --memory ${Math.ceil((limits.memory * needed) / room / 2 ** 30)}g or more, or add to .gitignore.`,
  );
}

function filesOf(tree: Tree): SandboxFile[] {
  return [...tree]
    .filter(([, { kind }]) => kind !== "link")
    .map(([path, { kind, bytes }]) => ({ path, content: bytes, executable: kind === "executable" }));
}

/** The supervisor unpacks only plain files, so links are made afterwards, without its rights. */
function linkScript(tree: Tree): string {
  return [...tree]
    .filter(([, { kind }]) => kind === "link")
    .map(([path, { bytes }]) => `make_link ${shellWord(bytes.toString())} ${shellWord(`./${path}`)}\n`)
    .join("");
}
