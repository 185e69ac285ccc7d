import { posix } from "node:path";
import { z } from "zod";
import { shellWord } from "../../host/shell.js";
import { jsonIn } from "../../input/text.js";
import type { Workspace } from "../workspace.js";
import { names } from "./toolchain.js";

const Named = z.record(z.string(), z.unknown()).catch({});
const Package = z.object({ dependencies: Named, devDependencies: Named, workspaces: z.unknown().optional() });

/** Each program, and the package that has it. */
const RUNNERS = Object.entries({ jest: "jest", vitest: "vitest@3", mocha: "mocha", tsx: "tsx", tsc: "typescript" });

/** npm would also run the project's own scripts. The manifests that lose them here are not kept. */
const REBUILD =
  "npm pkg delete scripts; npm pkg delete scripts --workspaces 2>/dev/null || true; " +
  "npm rebuild || { apt-get update && apt-get install --yes --no-install-recommends make g++ python3 && npm rebuild; }";

/** Installs what the command names and the project does not declare. */
export function nodeRunnerSteps(workspace: Workspace): string[] {
  const manifests = [...workspace.base.keys()].filter((path) => posix.basename(path) === "package.json");
  const isDeclared = (name: string): boolean => manifests.some((path) => name in dependenciesOf(workspace, path));

  const wanted = [
    ...RUNNERS.filter(([program, name]) => names(workspace, program) && !isDeclared(name.replace(/@.*/, ""))),
    ...(names(workspace, "yarn") || isYarnProject(workspace, ".") ? [["yarn", "yarn@1"]] : []),
    ...(names(workspace, "pnpm") || workspace.base.has("pnpm-lock.yaml") ? [["pnpm", "pnpm@10"]] : []),
  ];

  return wanted.map(([program, name]) => `command -v ${program} || npm install --global ${name}`);
}

/** The project's own scripts are not run, since they tend to build it, or to want its .git. */
export function nodeDependencySteps(workspace: Workspace): string[] {
  const { base, invocation } = workspace;
  const hasWorkspaces =
    base.has("pnpm-workspace.yaml") || packageAt(workspace, "package.json")?.workspaces !== undefined;
  const hasDependencies = (folder: string): boolean =>
    Object.keys(dependenciesOf(workspace, posix.join(folder, "package.json"))).length > 0;

  const folders = hasWorkspaces ? ["."] : invocation.folders.filter(hasDependencies);

  return folders.map((folder) => `(cd ${shellWord(`./${folder}`)}; ${installerIn(workspace, folder)})`);
}

function installerIn(workspace: Workspace, folder: string): string {
  const has = (name: string): boolean => workspace.base.has(posix.join(folder, name));
  const options = "--ignore-scripts --no-audit --no-fund";

  if (has("package-lock.json") || has("npm-shrinkwrap.json"))
    return `npm ci ${options} || npm install ${options}; ${REBUILD}`;
  if (folder === "." && has("pnpm-lock.yaml")) return "pnpm install --ignore-scripts --no-frozen-lockfile";
  if (folder === "." && isYarnProject(workspace, folder))
    return `yarn install --ignore-scripts --ignore-engines; ${REBUILD}`;

  return `npm install ${options}; ${REBUILD}`;
}

function isYarnProject({ read }: Workspace, folder: string): boolean {
  return read(posix.join(folder, "yarn.lock"))?.includes("yarn lockfile v1") ?? false;
}

function packageAt({ read }: Workspace, path: string): z.infer<typeof Package> | undefined {
  return Package.safeParse(jsonIn(read(path) ?? "")).data;
}

function dependenciesOf(workspace: Workspace, path: string): Record<string, unknown> {
  const manifest = packageAt(workspace, path);

  return { ...manifest?.dependencies, ...manifest?.devDependencies };
}
