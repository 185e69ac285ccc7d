import { execFile } from "node:child_process";
import { existsSync, lstatSync, readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import type { ReadFile } from "../invocation.js";
import { TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { FILES } from "../../host/run-files.js";
import { foldersAbove } from "../../sandbox/files.js";

export const SIGNALS = ".claude/signals";

const MOST_FILES = 200_000;

/** Never part of a tree, even if git tracks it. */
const BOOKKEEPING = /(^|\/)(\.git|\.hg|\.svn|\.tillgreen[^/]*|\.claude\/signals)(\/|$)/i;

/** What installers, runners and agents leave behind. It is part of a tree only if git tracks it. */
const LITTER =
  /(^|\/)(node_modules|__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.[nt]ox|\.?venv|[^/]*\.egg-info|\.aider[^/]*|\.DS_Store|\.coverage|\.[^/]*\.sw[op])(\/|$)/;

export function isLeftOut(path: string): boolean {
  return BOOKKEEPING.test(path) || LITTER.test(path);
}

/** The paths of a working tree: tracked and untracked, less what git ignores. Some may no longer exist. */
export async function listPaths(root: string, env: Environment): Promise<string[]> {
  const paths = (await listFolder(root, env)).filter((path) => !BOOKKEEPING.test(path));

  // Run folders and Python environments go by any name.
  const excludedFolders = paths.flatMap((path) => {
    const [folder, name] = [posix.dirname(path), posix.basename(path)];
    const isRun = [FILES.manifest, FILES.events].includes(name) && existsSync(join(root, folder, FILES.tasks));
    const isEnvironment = name === "pyvenv.cfg" && existsSync(join(root, folder, "bin", "activate"));

    return isRun || isEnvironment ? [`${folder}/`] : [];
  });

  return paths.filter((path) => !excludedFolders.some((folder) => path.startsWith(folder)));
}

async function listFolder(root: string, env: Environment): Promise<string[]> {
  const tracked = await git(root, env, "ls-files", "-z", "--cached");

  // A folder that a repository around it ignores is not one of that repository's.
  if (!tracked || (tracked.length === 0 && (await git(root, env, "check-ignore", "--quiet", ".")))) return walk(root);

  const untracked = (await git(root, env, "ls-files", "-z", "--others", "--exclude-standard")) ?? [];
  const paths: string[][] = [];

  // Git names a submodule, or another repository, only by its folder.
  for (const path of new Set([...tracked, ...untracked.filter((other) => !LITTER.test(other))])) {
    const isRepository = existsSync(join(root, path, ".git")) && lstatSync(join(root, path)).isDirectory();
    const inner = isRepository ? await listFolder(join(root, path), withoutGitSettings(env)) : undefined;

    paths.push(inner?.map((name) => posix.join(path, name)) ?? [path]);
  }

  return bounded(root, paths.flat());
}

/** What git printed, or undefined if it says no, if this is no repository, or if there is no git. */
function git(cwd: string, env: Environment, ...args: string[]): Promise<string[] | undefined> {
  const options = { cwd, env: { ...env, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0" }, maxBuffer: Infinity };

  return new Promise((resolve, reject) => {
    execFile("git", ["-c", "core.fsmonitor=false", ...args], options, (error, stdout, stderr) => {
      if (!error) resolve(stdout.split("\0").filter(Boolean));
      else if (error.code === "ENOENT" || error.code === 1 || /not a git repository/.test(stderr)) resolve(undefined);
      else reject(new TillgreenError(`git cannot list the files of ${cwd}:\n${stderr.trim() || error.message}`));
    });
  });
}

/** In a git hook, these environment variables point at the outer repository. */
export function withoutGitSettings(env: Environment): Environment {
  return { ...env, GIT_DIR: undefined, GIT_WORK_TREE: undefined, GIT_INDEX_FILE: undefined };
}

function walk(root: string): string[] {
  const isIgnored = ignoredBy((path) =>
    existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : undefined,
  );
  const paths: string[] = [];

  const visit = (folder: string): void => {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const path = `${folder}${entry.name}${entry.isDirectory() ? "/" : ""}`;
      if (isLeftOut(path) || isIgnored(path)) continue;

      if (entry.isDirectory()) visit(path);
      else paths.push(path);
    }

    bounded(root, paths);
  };

  visit("");
  return paths;
}

/** Whether a tree's .gitignore files leave a path out. That of a folder ends with a slash. */
export function ignoredBy(read: ReadFile): (path: string) => boolean {
  const rules = new Map<string, Ignore>();

  const rulesOf = (folder: string): Ignore => {
    const known =
      rules.get(folder) ??
      ignore({ ignorecase: false, allowRelativePaths: true }).add(read(`${folder}.gitignore`) ?? "");

    rules.set(folder, known);
    return known;
  };

  return (path) => {
    const folders = ["", ...foldersAbove(path.replace(/\/$/, "")).map((folder) => `${folder}/`)];
    const findings = folders.map((folder) => rulesOf(folder).test(path.slice(folder.length)));

    return findings.findLast(({ ignored, unignored }) => ignored || unignored)?.ignored ?? false;
  };
}

function bounded(root: string, paths: string[]): string[] {
  if (paths.length <= MOST_FILES) return paths;

  throw new TillgreenError(
    `${root} holds more than ${MOST_FILES} files. Run this in a project's own folder, or add to its .gitignore.`,
  );
}
