import { posix } from "node:path";
import { z } from "zod";
import { shellWord } from "../../host/shell.js";
import { jsonIn } from "../../input/text.js";
import { mentionsProgram, type Planned } from "./toolchain.js";

const Named = z.record(z.string(), z.unknown()).catch({});
const Package = z.object({
  dependencies: Named,
  devDependencies: Named,
  workspaces: z.unknown().optional(),
  packageManager: z.string().catch(""),
  engines: z.object({ node: z.string() }).catch({ node: "" }),
});

/** Each program, and the package that has it. */
const RUNNERS = Object.entries({ jest: "jest", vitest: "vitest@3", mocha: "mocha", tsx: "tsx", tsc: "typescript" });

const USUAL = { yarn: "yarn@1", pnpm: "pnpm@10" };

/** npm would also run the project's own scripts. The manifests that lose them here are not kept. */
const REBUILD =
  "npm pkg delete scripts; npm pkg delete scripts --workspaces 2>/dev/null || true; " +
  "npm rebuild || { apt-get update && apt-get install --yes --no-install-recommends make g++ python3 && npm rebuild; }";

/** Installs what the command names and the project does not declare. */
export function nodeRunnerSteps(workspace: Planned): string[] {
  const manifests = [...workspace.base.keys()].filter((path) => posix.basename(path) === "package.json");
  const isDeclared = (name: string): boolean => manifests.some((path) => name in dependenciesOf(workspace, path));

  const runners = RUNNERS.filter(
    ([program, name]) => mentionsProgram(workspace, program) && !isDeclared(name.replace(/@.*/, "")),
  );
  const used = workspace.invocation.folders.map((folder) => managerIn(workspace, folder));

  const managers = (["yarn", "pnpm"] as const).flatMap((program) => {
    const { version } = used.find((manager) => manager.program === program && manager.version) ?? {};
    const isNeeded = mentionsProgram(workspace, program) || used.some((manager) => manager.program === program);

    // A check cannot download the version that is pinned, so that is the one to install.
    return version
      ? `npm install --global --force ${packageOf(program, version)}`
      : isNeeded
        ? installing(program, USUAL[program])
        : [];
  });

  return [...runners.map(([program, name]) => installing(program, name)), ...managers];
}

function installing(program: string, name: string): string {
  return `command -v ${program} || npm install --global ${name}`;
}

/** Yarn's makers publish its later versions under another name. */
function packageOf(program: string, version: string): string {
  return `${program === "yarn" && !version.startsWith("1") ? "@yarnpkg/cli-dist" : program}@${version}`;
}

/** By the manifest's pin, and then by the lock file. */
function managerIn(workspace: Planned, folder: string): { program: "npm" | "yarn" | "pnpm"; version?: string } {
  const read = (name: string): string | undefined => workspace.read(posix.join(folder, name));
  const { packageManager = "" } = packageAt(workspace, posix.join(folder, "package.json")) ?? {};
  const [, pinned, version] = /^(pnpm|yarn)@(\d[\w.-]*)/.exec(packageManager) ?? [];

  if (pinned === "pnpm" || pinned === "yarn") return { program: pinned, version };
  if ((read("package-lock.json") ?? read("npm-shrinkwrap.json")) !== undefined) return { program: "npm" };
  if ((read("pnpm-lock.yaml") ?? read("pnpm-workspace.yaml")) !== undefined) return { program: "pnpm" };
  if (read("yarn.lock") === undefined) return { program: "npm" };

  return { program: "yarn", version: read("yarn.lock")?.includes("__metadata:") ? "4" : undefined };
}

/** The lowest major version that the project's "engines" allow. */
export function leastNode(workspace: Planned): number[] | undefined {
  const ranges = packageAt(workspace, "package.json")?.engines.node.split("||") ?? [];
  const majors = ranges.map((range) => Number(/^\s*(?:>=?|[~^=v]*)\s*v?(\d+)/.exec(range)?.[1] ?? 0));

  return majors.length > 0 ? [Math.min(...majors)] : undefined;
}

/** The project's own scripts are not run, since they tend to build it, or to want its .git. */
export function nodeDependencySteps(workspace: Planned): string[] {
  const { base, invocation } = workspace;
  const hasWorkspaces =
    base.has("pnpm-workspace.yaml") || packageAt(workspace, "package.json")?.workspaces !== undefined;
  const hasDependencies = (folder: string): boolean =>
    Object.keys(dependenciesOf(workspace, posix.join(folder, "package.json"))).length > 0;

  const folders = hasWorkspaces ? ["."] : invocation.folders.filter(hasDependencies);

  return folders.map((folder) => `(cd ${shellWord(`./${folder}`)}; ${installerIn(workspace, folder)})`);
}

function installerIn(workspace: Planned, folder: string): string {
  const has = (name: string): boolean => workspace.base.has(posix.join(folder, name));
  const { program, version = "1" } = managerIn(workspace, folder);
  const options = "--ignore-scripts --no-audit --no-fund";

  // Left to itself, pnpm asks the registry for a sibling that is named by its version.
  if (program === "pnpm")
    return "pnpm install --ignore-scripts --no-frozen-lockfile --config.link-workspace-packages=true --config.prefer-workspace-packages=true";

  if (program === "yarn") {
    return version.startsWith("1")
      ? `yarn install --ignore-scripts --ignore-engines; ${REBUILD}`
      : "yarn install --no-immutable --mode=skip-build";
  }

  const locked = has("package-lock.json") || has("npm-shrinkwrap.json") ? `npm ci ${options} || ` : "";
  return `${locked}npm install ${options}; ${REBUILD}`;
}

function packageAt({ read }: Planned, path: string): z.infer<typeof Package> | undefined {
  return Package.safeParse(jsonIn(read(path) ?? "")).data;
}

function dependenciesOf(workspace: Planned, path: string): Record<string, unknown> {
  const manifest = packageAt(workspace, path);

  return { ...manifest?.dependencies, ...manifest?.devDependencies };
}
