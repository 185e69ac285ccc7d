import { HOOKS, hooksFor, REPORTS } from "../../check/command/hooks.js";
import { TillgreenError } from "../../errors.js";
import { shellWord } from "../../host/shell.js";
import { showSize } from "../../input/quantity.js";
import { pythonSettings } from "../../languages/adapters/python.js";
import { goSettings } from "../../languages/go.js";
import { readSources } from "../../sandbox/docker/images/images.js";
import { diskSpace, PLACES, roomFor } from "../../sandbox/docker/restrictions.js";
import type { Limits } from "../../sandbox/limits.js";
import { NO_ENDING, SandboxFault, type Sandbox, type SandboxFile } from "../../sandbox/sandbox.js";
import type { Tree } from "../tree/tree.js";
import { commandIn, type Workspace } from "../workspace.js";
import type { Place } from "./check.js";

const { home } = PLACES.candidate;

/** A new container for each check, in which the protected files are root's. */
export function inContainer(workspace: Workspace, sandbox: Sandbox, image: string, vanishedBefore: boolean): Place {
  return async ({ tree, written, limits, listen }, signal) => {
    const files = filesOf(tree);
    const scripts = [...readSources("project"), { path: "links.sh", content: linkScript(tree) }];
    const hear = listen(home);

    try {
      return await sandbox.execute(
        {
          image,
          limits,
          hostsFile: true,
          fixed: files.filter(({ path }) => workspace.protection.covers(path)),
          candidate: {
            argv: ["sh", `${HOOKS}/enter.sh`, commandIn(home, workspace)],
            env: [...pythonSettings(limits), ...goSettings(limits), ...hangSettings(limits)],
            files: [
              ...files.filter(({ path }) => !workspace.protection.covers(path)),
              ...hooksFor(written.map((path) => `${home}/${path}`)),
              ...scripts.map((script) => ({ ...script, path: `${HOOKS}/${script.path}` })),
            ],
            reportBytes: 0,
          },
          collect: REPORTS,
          onOutput: (_role, channel, bytes) => hear(channel, bytes),
        },
        signal,
      );
    } catch (error) {
      if (error instanceof SandboxFault && error.vanished && vanishedBefore) return NO_ENDING;
      throw error;
    }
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
