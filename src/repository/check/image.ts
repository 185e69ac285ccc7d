import { invocationOf } from "../../check/command/invocation.js";
import { LANGUAGES } from "../../languages/languages.js";
import type { Context } from "../../run/context.js";
import { prepareEngine } from "../../run/engine.js";
import {
  ensureProjectImage,
  type ProjectRecipe,
  PYTHON_ENVIRONMENT,
} from "../../sandbox/docker/images/project-image.js";
import { imageOf, type ImageSpec } from "../../sandbox/image-spec.js";
import type { ReadyEngine } from "../../worker/prepared.js";
import { archiveOf } from "../tree/archive.js";
import { isSecret } from "../tree/secrets.js";
import { filtered } from "../tree/tree.js";
import type { Workspace } from "../workspace.js";
import { nodeDependencySteps, nodeRunnerSteps } from "./node-dependencies.js";
import {
  needsMoreThanPytest,
  pythonDependencySteps,
  pythonInstallerSteps,
  pythonRunnerSteps,
} from "./python-dependencies.js";
import { names, placeOf, toolchainOf, usesToolchain } from "./toolchain.js";

const LOCKS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|[^/]*\.lock|[^/]*requirements[^/]*(\/[^/]*)?\.(txt|in)|constraints\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|tox\.ini|go\.(mod|sum)|Cargo\.toml|pom\.xml|[^/]*\.gradle(\.kts)?|Gemfile|composer\.json)$/;

const EXTENSION_SOURCE = /\.(c|cc|cpp|h|pyx)$/;

/** Programs that a command may name whatever its toolchain, and Debian's packages for them. */
const TOOLS: [names: string, program: string, debianPackages: string][] = [
  ["make", "make", "make"],
  ["git", "git", "git"],
  ["jq", "jq", "jq"],
  ["bats", "bats", "bats"],
  ["node", "node", "nodejs"],
  [String.raw`python3?|pytest`, "python", "python3 python-is-python3 python3-pytest"],
  [String.raw`gcc|cc|[gc]\+\+`, "g++", "g++"],
  ["cmake|ctest", "cmake", "cmake make"],
  ["mvn", "mvn", "maven"],
  ["ruby|rake", "ruby", "ruby rake"],
  ["php", "php", "php-cli"],
];

/** Finds the engine, and builds the image that has the command's runner and the project's dependencies. */
export async function prepareImage(
  workspace: Workspace,
  image: string | undefined,
  runtime: string | undefined,
  context: Context,
): Promise<ReadyEngine & { image: string }> {
  const { spec, recipe } = planImage(workspace, image);
  const { engine, images } = await prepareEngine(context, [spec], runtime);

  const notify = (message: string): void => context.onEvent({ type: "notice", message });
  const project = await ensureProjectImage({ ...context, engine, notify }, imageOf(spec, images), recipe);

  return { engine, runtime, images: { ...images, project }, image: project };
}

/** A user's own image is taken to have its runner, and gets only the dependencies. */
export function planImage(workspace: Workspace, image: string | undefined): { spec: ImageSpec; recipe: ProjectRecipe } {
  const { base, setup, apt = [] } = workspace;
  const toolchain = LANGUAGES[toolchainOf(workspace)].toolchain;
  const isOurs = image === undefined;

  const node = usesToolchain(workspace, "javascript") ? nodeSteps(workspace, isOurs) : [];
  const python = usesToolchain(workspace, "python") ? pythonSteps(workspace, isOurs) : undefined;
  const own = setup === undefined ? fetchingSteps(workspace) : [setup];
  const steps = [...node, ...(python?.before ?? []), ...own, ...(python?.after ?? [])];

  const needsNpm = isOurs && (node.length > 0 || names(workspace, "npm|npx"));
  const isCompiled =
    python !== undefined && base.has("setup.py") && [...base.keys()].some((path) => EXTENSION_SOURCE.test(path));

  const tools: ProjectRecipe["tools"] = TOOLS.filter(
    ([programs, program]) => names(workspace, programs) && !program.startsWith(toolchain.name),
  ).map(([, ...tool]) => tool);

  if (python) tools.push(["python3 -m ensurepip", "python3-venv"]);
  if (isCompiled) tools.push(["python3-config --includes && g++", "g++ python3-dev"]);

  const named = setup === undefined ? [] : invocationOf(setup, workspace.read).files;
  const isLock = (path: string): boolean =>
    LOCKS.test(path) || named.includes(path) || (isCompiled && EXTENSION_SOURCE.test(path));

  // The steps have the network, so they get no secret but the one that opens a private registry.
  const shared = filtered(base, (path, file) => !isSecret(path, file) || /(^|\/)\.(npm|yarn)rc(\.yml)?$/.test(path));

  return {
    spec: { toolchain, image, packages: [], needs: "supervisor", needsNpm },
    recipe: {
      tools: isOurs ? tools : [],
      debianPackages: apt,
      steps,
      hasPythonEnvironment: python !== undefined,
      locks: Array.from(filtered(shared, isLock), ([path, { bytes }]) => ({ path, content: bytes })),
      archive: () => archiveOf(shared),
    },
  };
}

function nodeSteps(workspace: Workspace, isOurs: boolean): string[] {
  if (workspace.setup !== undefined) return isOurs ? nodeRunnerSteps(workspace) : [];

  const dependencies = nodeDependencySteps(workspace);
  return isOurs || dependencies.length > 0 ? [...nodeRunnerSteps(workspace), ...dependencies] : [];
}

/** The steps around --setup, or undefined if the image's own Python will do. */
function pythonSteps(workspace: Workspace, isOurs: boolean): { before: string[]; after: string[] } | undefined {
  const { setup, read, runners } = workspace;
  const dependencies = setup === undefined ? pythonDependencySteps(workspace) : [];

  const installs = invocationOf(setup ?? "", read).commands.some(
    (text) => placeOf("pip(3|env|x)?|python3?|uv|poetry", text) >= 0,
  );
  if (dependencies.length === 0 && !(isOurs && (installs || needsMoreThanPytest(workspace)))) return undefined;

  // The pytest of a user's image would start a Python that knows nothing of the new environment.
  const pytest = `${PYTHON_ENVIRONMENT}/bin/pytest`;
  const shim = `[ -e ${pytest} ] || { printf '#!/bin/sh\\nexec python3 -m pytest "$@"' >${pytest}; chmod +x ${pytest}; }`;

  const environment = `python3 -m venv ${isOurs ? "" : "--system-site-packages "}${PYTHON_ENVIRONMENT}`;

  return {
    before: [environment, ...pythonInstallerSteps(workspace), ...dependencies],
    after: [...pythonRunnerSteps(workspace), ...(!isOurs && runners.includes("pytest") ? [shim] : [])],
  };
}

function fetchingSteps(workspace: Workspace): string[] {
  const { read } = workspace;
  const hasModules = usesToolchain(workspace, "go") && /^require\b/m.test(read("go.mod") ?? "");
  const hasCrates =
    usesToolchain(workspace, "rust") &&
    /dependencies\]\s*\n[\w"]|dependencies\.|^\[workspace/m.test(read("Cargo.toml") ?? "");

  return [...(hasModules ? ["go mod download"] : []), ...(hasCrates ? ["cargo fetch"] : [])];
}
