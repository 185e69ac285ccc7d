import { realpathSync } from "node:fs";
import { relative, resolve } from "node:path";
import { z } from "zod";
import type { CaseSpool } from "../check/case-list.js";
import type { WrittenDraft } from "../draft/assignment.js";
import type { Repository } from "../draft/repository.js";
import { messageOf, TillgreenError } from "../errors.js";
import { fields, id, words } from "../input/fields.js";
import type { Path } from "../input/file-record.js";
import { isFolder } from "../input/files.js";
import type { Language } from "../languages/languages.js";
import { planProject } from "../repository/project/plan.js";
import { topOf } from "../repository/project/top.js";
import { storeTree } from "../repository/tree/archive.js";
import { readCommit } from "../repository/tree/commit.js";
import { readTree } from "../repository/tree/disk.js";
import { isNamedAsTest, protectedFolderOf } from "../repository/tree/protected-names.js";
import { checksNothing } from "../repository/tree/protection.js";
import { withoutSecretFiles } from "../repository/tree/secrets.js";
import type { Tree } from "../repository/tree/tree.js";
import { workspaceOf } from "../repository/workspace.js";
import { workdir } from "../sandbox/image-spec.js";
import { withoutTasks } from "./hidden-files.js";

export const writtenRepository = fields(
  { path: words.optional(), commit: id.optional(), workdir: workdir.optional(), setup: words.optional() },
  "must say where it is, such as { path: ../app, commit: main } or { workdir: /app }",
);

/** An empty or renamed file has no lines with --- and +++. */
const CHANGED_PATH = /^(?:--- a\/|\+\+\+ b\/|rename (?:from|to) |diff --git a\/\S+ b\/)([^\t\r\n]+)/gm;

export interface RepositoryReading {
  /** Where the task's paths start from. Without one, it may name no folder. */
  folder: string | undefined;
  cases: CaseSpool;
  describe: (path: Path) => string;
  warn?: (message: string) => void;

  file?: string;
  /** The task's own file and its folders of tests, which a writer must not find in the tree. */
  hidden: string[];
  /** What the task says of its tests and its image. */
  commands: string[];
  writes: string[] | undefined;
  reference: WrittenDraft | undefined;
  image: string | undefined;
  hasPackages: boolean;
}

/** Stores a task's tree, and plans its image. `language` is that of the image. */
export async function readRepository(
  written: z.infer<typeof writtenRepository>,
  reading: RepositoryReading,
): Promise<{ repository: Repository; language?: Language }> {
  const { folder, cases, image } = reading;
  const refuse = (problem: string, ...key: Path): TillgreenError =>
    new TillgreenError(`${reading.describe(["repository", ...key])}: ${problem.replace(/\.?$/, ".")}`);

  if (written.workdir !== undefined) {
    const stray = (["path", "commit", "setup"] as const).find((key) => written[key] !== undefined);
    if (stray)
      throw refuse(`is for a folder on this machine, and "workdir" for one in the image. Leave one out`, stray);
    if (image === undefined) throw refuse(`is a folder in the task's "image", and it names none`, "workdir");

    return { repository: { workdir: written.workdir, allow: allowedBy(reading, new Map()) } };
  }

  if (written.path === undefined) throw refuse('needs a "path", or a "workdir" in the image');
  if (folder === undefined)
    throw refuse('names a folder. Put the repository into an image, and give its "workdir"', "path");

  const given = resolve(folder, written.path);
  if (!isFolder(given))
    throw refuse(`${given} is not a folder. Name one on this machine, and clone a remote one first`, "path");

  const root = realpathSync(given);
  const top = topOf(root);
  if (top !== root && image === undefined && written.setup === undefined) {
    throw refuse(
      `is a member of the workspace ${top}, and needs its siblings. Name that, and start the command with: cd ${relative(top, root)} &&`,
      "path",
    );
  }

  const whole = await treeAt(root, written.commit, reading).catch((error: unknown) => {
    throw error instanceof TillgreenError
      ? refuse(messageOf(error), written.commit === undefined ? "path" : "commit")
      : error;
  });

  const base = withoutTasks(whole, root, reading.file, reading.hidden);
  if (base.size === 0) throw refuse(`${root} has no file that is not ignored`, "path");

  // With an image or packages, the task has said what it needs.
  const setup = written.setup ?? (image !== undefined || reading.hasPackages ? "" : undefined);
  const workspace = workspaceOf({ base }, reading.commands.map((command) => `(${command})`).join("\n"), {});
  const { language, project, too_old } = planProject({ ...workspace, setup }, image === undefined);

  const tree = await storeTree(base, "tar.gz", (content) => cases.keepWhole(content));

  return { language, repository: { tree, allow: allowedBy(reading, base), too_old, project } };
}

/** A file that `writes` names, or that the reference changes, is the task's own word that it is not to be protected. */
function allowedBy({ writes = [], reference = {} }: RepositoryReading, base: Tree): string[] {
  const changed =
    typeof reference === "string"
      ? Array.from(reference.matchAll(CHANGED_PATH), ([, path = ""]) => path)
      : Object.keys(reference);

  const paths = [
    ...writes.filter((entry) => /^[^*?{[]*[^*?{[/]$/.test(entry)),
    ...changed.filter(
      (path) =>
        (!isNamedAsTest(path) || checksNothing(path, base)) && protectedFolderOf(path, () => true) === undefined,
    ),
  ];

  return Array.from(new Set(paths), (path) => `/${path}`);
}

/** A working tree may hold secrets that were never meant to leave it. Those among tests are taken for fixtures. */
async function treeAt(root: string, commit: string | undefined, { warn }: RepositoryReading): Promise<Tree> {
  if (commit !== undefined) return readCommit(root, commit, process.env);

  const whole = await readTree(root, process.env);
  const kept = withoutSecretFiles(whole, (path) => protectedFolderOf(path, () => false) !== undefined);
  const gone = [...whole.keys()].filter((path) => !kept.has(path));

  if (gone.length > 0)
    warn?.(
      `${root}: these may hold secrets, so no check gets them: ${gone.slice(0, 10).join(", ")}. A "commit" is taken whole.`,
    );

  return kept;
}
