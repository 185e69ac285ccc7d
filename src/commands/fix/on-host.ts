import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join, posix, relative, sep } from "node:path";
import type { CommandPlace } from "../../check/command/checker.js";
import { hooksFor, REPORTS, RUN_SCRIPT } from "../../check/command/hooks.js";
import type { Environment } from "../../host/environment.js";
import type { Limits } from "../../sandbox/limits.js";
import { type Ending, NO_ENDING } from "../../sandbox/sandbox.js";
import { type HostCommand, runOnHost } from "./process.js";
import { createTreeFile, statusOf } from "../../repository/tree/disk.js";
import { type Tree, withChanges } from "../../repository/tree/tree.js";
import { commandIn, type Workspace } from "../../repository/workspace.js";
import { runSettings, type TreeCopy, type TreePlace } from "../../check/repository/in-container.js";

const PYTHON_ENVIRONMENTS = [".venv", "venv", "env"];

/** A temporary copy of the tree for each check, with no container. Only time and output are limited. */
export function onHost(workspace: Workspace, env: Environment): TreePlace {
  return async (trial, use) => {
    const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tillgreen-fix-")));
    const [copy, tmp] = [join(scratch, "work"), join(scratch, "tmp")];
    const tree = withChanges(workspace.base, trial.changes);

    try {
      for (const folder of [copy, tmp]) mkdirSync(folder);
      for (const [path, file] of tree) createTreeFile(join(copy, path), file);
      for (const { path, content } of hooksFor(trial.changes.map((change) => join(copy, change.path)))) {
        createTreeFile(join(scratch, path), { kind: "file", bytes: Buffer.from(content) });
      }
      linkDependencies(workspace.root, copy, tree);

      const run: TreeCopy["run"] =
        (repeated) =>
        (onOutputPiece, signal = new AbortController().signal) => {
          const settings = Object.fromEntries(
            runSettings(trial.limits, repeated).map((setting) => setting.split(/=(.*)/s)),
          );
          const command = {
            argv: ["sh", join(scratch, RUN_SCRIPT), commandIn(copy, workspace)],
            cwd: join(copy, workspace.folder),
            env: { ...environmentFor(copy, workspace, env), ...settings, TMPDIR: tmp },
          };

          return runIn(command, { copy, tmp, tree, limits: trial.limits }, onOutputPiece, signal);
        };

      return await use({ path: copy, run });
    } finally {
      // A test may leave what cannot be removed, and that is no reason to lose its verdict.
      await rm(scratch, { recursive: true, force: true, maxRetries: 3 }).catch(() => {});
    }
  };
}

async function runIn(
  command: Pick<HostCommand, "argv" | "cwd" | "env">,
  { copy, tmp, tree, limits }: { copy: string; tmp: string; tree: Tree; limits: Limits },
  onOutputPiece: Parameters<CommandPlace>[0],
  signal: AbortSignal,
): Promise<Ending> {
  const reports = (): string[] => [...reportsUnder(tmp, new Map()), ...reportsUnder(copy, tree)];

  // Those of an earlier run in this copy must not pass for this one's.
  for (const report of reports()) rmSync(report, { force: true });

  const flooded = new AbortController();
  const started = performance.now();
  let printed = 0;

  const { isLate, ...candidate } = await runOnHost(
    {
      ...command,
      seconds: limits.timeout,
      onOutput(stream, bytes) {
        printed += bytes.length;

        if (printed > limits.output) flooded.abort();
        else onOutputPiece(stream, bytes);
      },
    },
    AbortSignal.any([signal, flooded.signal]),
  );

  signal.throwIfAborted();

  for (const report of reports()) {
    for (const piece of [readFileSync(report), Buffer.alloc(0)]) onOutputPiece("file", piece);
  }

  const limit = flooded.signal.aborted ? "output" : isLate ? "time" : null;
  return { ...NO_ENDING, limit, candidate, seconds: (performance.now() - started) / 1000 };
}

/** An editable install leads to the real tree, so the copy must come first. The command has no use for our keys. */
function environmentFor(copy: string, { root, folder, base }: Workspace, env: Environment): Environment {
  const isInstallable = ["pyproject.toml", "setup.py", "setup.cfg"].some((path) => base.has(posix.join(folder, path)));
  const here = join(copy, folder);
  const sources = isInstallable ? [join(here, "src"), here] : [];
  const own = (env.PYTHONPATH ?? "").split(delimiter).map((command) => commandIn(copy, { command, root }));

  return {
    ...Object.fromEntries(
      Object.entries(env).filter(([name]) => !/^(ANTHROPIC|OPENAI|GIT)_|^NODE_TEST_CONTEXT$/.test(name)),
    ),
    PWD: here,
    // uv would point the real environment's editable install at the copy.
    UV_NO_SYNC: "1",
    PATH: [...[here, copy].map((path) => join(path, "node_modules", ".bin")), env.PATH].join(delimiter),
    PYTHONPATH: [...own, ...sources].filter(Boolean).join(delimiter),
  };
}

/** Links what is installed in the real tree into the copy. */
function linkDependencies(root: string, copy: string, tree: Tree): void {
  const packages = [...tree.keys()].filter((path) => posix.basename(path) === "package.json");

  const link = (path: string): void => {
    if (!existsSync(join(root, path)) || statusOf(join(copy, path))) return;

    if (/(^|\/)node_modules(\/@[^/]*)?$/.test(path)) {
      mkdirSync(join(copy, path));
      for (const name of readdirSync(join(root, path))) link(`${path}/${name}`);
      return;
    }

    // A workspace's own package is a link into the tree.
    const target = relative(root, realpathSync(join(root, path)));
    const isOwn = packages.includes(posix.join(target.replaceAll(sep, "/"), "package.json"));
    symlinkSync(isOwn ? join(copy, target) : join(root, path), join(copy, path));
  };

  for (const folder of new Set([".", ...packages.map((path) => posix.dirname(path))]))
    link(posix.join(folder, "node_modules"));
  for (const name of PYTHON_ENVIRONMENTS) if (existsSync(join(root, name, "pyvenv.cfg"))) link(name);
}

/** The new JUnit reports under a folder. No link is followed. */
function reportsUnder(top: string, old: Tree, folder = ""): string[] {
  let entries;
  try {
    entries = readdirSync(join(top, folder), { withFileTypes: true });
  } catch {
    return [];
  }

  return entries.flatMap((entry) => {
    const path = folder + entry.name;
    if (entry.isDirectory()) return reportsUnder(top, old, `${path}/`);

    const isReport = entry.isFile() && path.endsWith(REPORTS.suffix) && !old.has(path);
    const size = isReport ? (statusOf(join(top, path))?.size ?? 0) : 0;

    return size > 0 && size <= REPORTS.bytes ? [join(top, path)] : [];
  });
}
