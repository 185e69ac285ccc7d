import type { Change } from "../../draft/draft.js";
import { shellWord } from "../../host/shell.js";
import { GIB, MIB, showSize } from "../../input/quantity.js";
import { filesOf, filtered, type Tree, withChanges } from "../../repository/tree/tree.js";
import { commandIn, type Workspace } from "../../repository/workspace.js";
import { diskSpace, PLACES } from "../../sandbox/docker/restrictions.js";
import type { Limits } from "../../sandbox/limits.js";
import type { ContainerSpec, Sandbox } from "../../sandbox/sandbox.js";
import { readSources } from "../../sandbox/sources.js";
import { type CommandPlace, containerPlace } from "../command/checker.js";
import { HOOKS, hooksFor } from "../command/hooks.js";

/** What is to run, in a copy of a workspace's tree. */
export interface TreeTrial {
  command: string;
  /** The draft's, and then those that lay the hidden tests over it. */
  changes: readonly Change[];
  hidden?: readonly Change[];
  /** Files that the copy is to do without. */
  isLeftOut?: (path: string) => boolean;
  /** The command runs without the hooks that report each test. */
  isBare?: boolean;
  limits: Limits;
}

export interface TreeCopy {
  /** Where it is. */
  path: string;
  /** Runs the command, and later runs it again in the same copy: for these tests only, or with none named, for all. */
  run: (repeated?: readonly string[]) => CommandPlace;
}

/** Lends a new copy of a tree, in a container or on the host. */
export type TreePlace = <Value>(trial: TreeTrial, use: (copy: TreeCopy) => Promise<Value>) => Promise<Value>;

/** A new container for each copy, in which the protected files and the hidden tests are root's. */
export function inContainer(
  workspace: Workspace,
  sandbox: Sandbox,
  containerSpec: ContainerSpec,
  signal?: AbortSignal,
): TreePlace {
  const { base, inImage, protection, root, folder, prepare } = workspace;
  const { home = PLACES.candidate.home } = containerSpec;

  return ({ command, changes, hidden = [], isLeftOut = () => false, isBare, limits }, use) => {
    const tree = filtered(withChanges(base, [...changes, ...hidden]), (path) => !isLeftOut(path));
    const laid = new Set(hidden.map(({ path }) => path));
    const isFixed = (path: string): boolean => laid.has(path) || protection.covers(path);

    // An image brings all that is unchanged.
    const sent = inImage ? filtered(tree, (path, file) => file !== base.get(path) || isFixed(path)) : tree;
    const gone = inImage ? [...base.keys()].filter((path) => !tree.has(path) || sent.get(path)?.kind === "link") : [];
    const finish =
      gone.map((path) => `rm -f ${shellWord(`./${path}`)} 2>/dev/null || true\n`).join("") + linkScript(sent);

    const hooks = hooksFor(changes.map(({ path }) => `${home}/${path}`));
    const ours = [
      ...readSources("project").filter(({ path }) => path === "enter.sh"),
      { path: "finish.sh", content: finish },
    ];

    const first = {
      fixed: filesOf(filtered(sent, isFixed)),
      files: [
        ...filesOf(filtered(sent, (path) => !isFixed(path))),
        ...(isBare ? hooks.filter(({ path }) => path.endsWith(".json")) : hooks),
        ...ours.map((file) => ({ ...file, path: `${HOOKS}/${file.path}` })),
      ],
    };

    const own = commandIn(home, { command, root });
    const whole = prepare === undefined ? own : `exec bash -c ${shellWord(`${prepare}\n${own}`)}`;
    const argvFrom = (place: string): string[] => ["sh", `${place}/${HOOKS}/enter.sh`, whole, folder];

    return sandbox.withContainer(
      { ...containerSpec, limits },
      (execute) =>
        use({
          path: home,
          run: (repeated) =>
            containerPlace(execute, limits, {
              env: runSettings(limits, repeated),
              ...(repeated
                ? { argv: argvFrom(PLACES.candidate.tmp), fixed: [], files: [] }
                : { argv: argvFrom("."), ...first }),
            }),
        }),
      signal,
    );
  };
}

/** Has pytest say where a test hangs, while there is still time, and tells the hooks what is being repeated. */
export function runSettings({ timeout }: Limits, repeated?: readonly string[]): string[] {
  return [`TILLGREEN_HANG_SECONDS=${timeout / 2}`, ...(repeated ? [`TILLGREEN_ONLY=${repeated.join("\n")}`] : [])];
}

/** A container's files live in its memory. Returns how much they need, if that is more than there is. */
export function lackOfRoom(room: number, limits: Limits): { problem: string; memory: string } | undefined {
  const [needed, there] = [room + MIB, diskSpace(limits).candidate];
  if (needed <= there) return undefined;

  return {
    problem: `takes ${showSize(needed)} in a container, which has room for ${showSize(there)}`,
    memory: `${Math.ceil((limits.memory * needed) / there / GIB)}g`,
  };
}

/** The supervisor unpacks only plain files, so links are made afterwards, without its rights. */
export function linkScript(tree: Tree): string {
  return [...tree]
    .filter(([, { kind }]) => kind === "link")
    .map(([path, { bytes }]) => `make_link ${shellWord(bytes.toString())} ${shellWord(`./${path}`)}\n`)
    .join("");
}
