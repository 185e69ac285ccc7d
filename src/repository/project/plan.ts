import { posix } from "node:path";
import type { Repository } from "../../draft/repository.js";
import { shellWord } from "../../host/shell.js";
import type { BlobSource } from "../../input/blob.js";
import { LANGUAGES } from "../../languages/languages.js";
import { KEPT, type ProjectFiles, PYTHON_ENVIRONMENT } from "../../sandbox/docker/images/project-image.js";
import type { Tool } from "../../sandbox/image-spec.js";
import { invocationOf } from "../invocation.js";
import { archiveOf, loadTree } from "../tree/archive.js";
import { isSecret, REGISTRY_SETTINGS } from "../tree/secrets.js";
import { filtered, type Tree } from "../tree/tree.js";
import { leastNode, nodeDependencySteps, nodeRunnerSteps } from "./node.js";
import {
  leastPython,
  needsMoreThanPytest,
  pythonDependencySteps,
  pythonInstallerSteps,
  pythonRunnerSteps,
  runsPytest,
} from "./python.js";
import {
  mentionsProgram,
  indexOfProgram,
  type Planned,
  type ProjectKind,
  toolchainOf,
  usesToolchain,
} from "./toolchain.js";

const LOCKS =
  /(^|\/)(package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.npmrc|[^/]*\.lock|[^/]*requirements[^/]*(\/[^/]*)?\.(txt|in)|constraints\.txt|pyproject\.toml|setup\.(py|cfg)|Pipfile|tox\.ini|go\.(mod|sum|work)|Cargo\.toml|rust-toolchain(\.toml)?|\.yarnrc(\.yml)?|(gradle|maven)(-wrapper)?\.properties|[^/]*\.versions\.toml|pom\.xml|[^/]*\.gradle(\.kts)?|Gemfile|composer\.json)$/;

const EXTENSION_SOURCE = /\.(c|cc|cpp|h|pyx)$/;

/** What else an installed extension module may have been built from. */
const OTHER_COMPILED_SOURCE = /\.(rs|f|f90|cu|cxx|hpp|px[di])$/;

/** What a command may name whatever its toolchain, and the tool that this calls for. */
const NAMED: [names: string, tool: Tool][] = [
  ["make", "make"],
  ["git", "git"],
  ["jq", "jq"],
  ["bats", "bats"],
  ["node", "node"],
  [String.raw`python3?|pytest`, "python"],
  [String.raw`gcc|cc|[gc]\+\+`, "g++"],
  ["cmake|ctest", "cmake"],
  ["mvn", "mvn"],
  ["mvnw", "curl"],
  ["gradle", "gradle"],
  ["ruby|rake", "ruby"],
  ["php", "php"],
];

/** What our images have. Debian has no newer one of either. */
const OUR_VERSIONS = { node: [20], python: [3, 13] };
const OUR_JAVA = 21;
const DEBIANS_NEWEST_JAVA = "openjdk-25-jdk-headless";
const JAVA_VERSION =
  /(?:<(?:maven\.compiler\.)?(?:release|target)>|<java\.version>|JavaLanguageVersion\.of\(|jvmToolchain\(|VERSION_)\s*(\d+)/g;

export interface Plan extends Pick<Repository, "project" | "too_old"> {
  language: ProjectKind;
}

/** Guesses what a project's image needs. A user's own image is taken to have its runner, and gets only the dependencies. */
export function planProject(workspace: Planned, isOurs: boolean, apt: readonly string[] = []): Plan {
  const { base, setup } = workspace;
  const language = toolchainOf(workspace);

  const node = usesToolchain(workspace, "javascript") ? nodeSteps(workspace, isOurs) : [];
  const python = usesToolchain(workspace, "python") ? pythonSteps(workspace, isOurs) : undefined;
  const own = setup === undefined ? fetchingSteps(workspace) : [setup].filter(Boolean);
  const steps = [...node, ...(python?.before ?? []), ...own, ...(python?.after ?? [])];

  const isCompiled =
    python !== undefined && base.has("setup.py") && [...base.keys()].some((path) => EXTENSION_SOURCE.test(path));

  const tools = NAMED.filter(
    ([programs, tool]) => mentionsProgram(workspace, programs) && !tool.startsWith(LANGUAGES[language].toolchain.name),
  ).map(([, tool]) => tool);

  if (node.length > 0 || mentionsProgram(workspace, "npm|npx")) tools.unshift("npm");
  if (python) tools.push("python3 -m ensurepip");
  if (isCompiled) tools.push("python3-config --includes && g++");

  const named = setup === undefined ? [] : invocationOf(setup, workspace.read).files;

  // An image that holds a copy or a build of some source must not serve another commit.
  const copied = [...base.keys()]
    .filter((path) => posix.basename(path) === "package.json")
    .flatMap((path) =>
      Array.from((workspace.read(path) ?? "").matchAll(/"file:([^"]*?)\/?"/g), ([, place = ""]) =>
        posix.join(posix.dirname(path), place),
      ),
    );
  const isLock = (path: string): boolean =>
    LOCKS.test(path) ||
    named.includes(path) ||
    copied.some((place) => `${path}/`.startsWith(`${place}/`)) ||
    (python !== undefined && (EXTENSION_SOURCE.test(path) || OTHER_COMPILED_SOURCE.test(path)));

  const project = {
    tools: isOurs ? tools : [],
    debian_packages: [
      ...apt,
      ...(isOurs && language === "java" && needsNewerJava(workspace) ? [DEBIANS_NEWEST_JAVA] : []),
    ],
    steps,
    has_python_environment: python !== undefined,
    locks: steps.length > 0 ? [...base.keys()].filter(isLock) : [],
  };
  const isNeeded = project.tools.length + project.debian_packages.length + steps.length > 0;

  return {
    language,
    project: isNeeded ? project : undefined,
    too_old: isOurs && setup === undefined ? tooOld(workspace, language) : undefined,
  };
}

/** The steps have the network, so they get no secret but the one that opens a private registry. */
export function projectFilesOf(tree: Tree, locks: readonly string[]): Awaited<ReturnType<ProjectFiles>> {
  const shared = filtered(tree, (path, file) => !isSecret(path, file) || REGISTRY_SETTINGS.test(path));

  return {
    locks: locks.map((path) => ({ path, content: shared.get(path)?.bytes ?? "" })),
    archive: () => archiveOf(shared),
  };
}

export function projectFilesIn(source: BlobSource): ProjectFiles {
  return async ({ tree, locks }) => projectFilesOf(await loadTree(tree, source), locks);
}

function tooOld(workspace: Planned, language: ProjectKind): string | undefined {
  const [title, image, least, ours] =
    language === "python"
      ? ["Python", "python", leastPython(workspace), OUR_VERSIONS.python]
      : ["Node", "node", language === "javascript" ? leastNode(workspace) : undefined, OUR_VERSIONS.node];

  const gap = least?.map((part, at) => part - (ours[at] ?? 0)).find((difference) => difference !== 0) ?? 0;
  const version = least?.join(".");

  return gap > 0
    ? `The project asks for ${title} ${version} or later, as in the image ${image}:${version}, and ours has ${ours.join(".")}.`
    : undefined;
}

function needsNewerJava({ base, read }: Planned): boolean {
  return [...base.keys()]
    .filter((path) => /(^|\/)(pom\.xml|build\.gradle(\.kts)?)$/.test(path))
    .some((path) => [...(read(path) ?? "").matchAll(JAVA_VERSION)].some(([, version]) => Number(version) > OUR_JAVA));
}

function nodeSteps(workspace: Planned, isOurs: boolean): string[] {
  if (workspace.setup !== undefined) return isOurs ? nodeRunnerSteps(workspace) : [];

  const dependencies = nodeDependencySteps(workspace);
  return isOurs || dependencies.length > 0 ? [...nodeRunnerSteps(workspace), ...dependencies] : [];
}

/** The steps around --setup, or undefined if the image's own Python will do. */
function pythonSteps(workspace: Planned, isOurs: boolean): { before: string[]; after: string[] } | undefined {
  const { setup, read } = workspace;
  const dependencies = setup === undefined ? pythonDependencySteps(workspace) : [];

  const installs = invocationOf(setup ?? "", read).commands.some(
    (text) => indexOfProgram("pip(3|env|x)?|python3?|uv|poetry", text) >= 0,
  );
  if (dependencies.length === 0 && !(isOurs && (installs || needsMoreThanPytest(workspace)))) return undefined;

  // The pytest of a user's image would start a Python that knows nothing of the new environment.
  const pytest = `${PYTHON_ENVIRONMENT}/bin/pytest`;
  const shim = `[ -e ${pytest} ] || { printf '#!/bin/sh\\nexec python3 -m pytest "$@"' >${pytest}; chmod +x ${pytest}; }`;

  const environment = `python3 -m venv ${isOurs ? "" : "--system-site-packages "}${PYTHON_ENVIRONMENT}`;

  return {
    before: [environment, ...pythonInstallerSteps(workspace), ...dependencies],
    after: [...pythonRunnerSteps(workspace), ...(!isOurs && runsPytest(workspace) ? [shim] : [])],
  };
}

/** For Go, Rust and Java, in those of the command's folders that have a manifest. */
function fetchingSteps(workspace: Planned): string[] {
  const { read, invocation } = workspace;

  const inEach = (manifest: string, isWanted: RegExp, script: string): string[] =>
    invocation.folders
      .filter((folder) => isWanted.test(read(posix.join(folder, manifest)) ?? ""))
      .map((folder) => `(cd ${shellWord(`./${folder}`)}; sh ${KEPT}/${script})`);

  const go = inEach("go.mod", /^require\b|^(go |toolchain go)1\.(2[4-9]|[3-9]\d)/m, "go.sh");
  const hasPin = ["rust-toolchain", "rust-toolchain.toml"].some((name) => read(name) !== undefined);
  const rust = inEach("Cargo.toml", hasPin ? /\S/ : /dependencies[\].]|^\[workspace|^rust-version/m, "rust.sh");

  const wrapped = (tool: string): string =>
    mentionsProgram(workspace, `${tool}w`) ? `"$(ls "$PWD/${tool}w" /work/${tool}w 2>/dev/null | head -n 1)"` : tool;
  const maven = inEach(
    "pom.xml",
    /\S/,
    `java.sh ${wrapped("mvn")} ${mentionsProgram(workspace, "package|verify|install") ? "verify" : "test"}`,
  );
  const gradle = ["settings.gradle", "settings.gradle.kts", "build.gradle", "build.gradle.kts"].flatMap((manifest) =>
    inEach(
      manifest,
      /\S/,
      `java.sh ${wrapped("gradle")} ${mentionsProgram(workspace, "check|build") ? "check" : "test"}`,
    ),
  );

  return [
    ...(usesToolchain(workspace, "go") ? (go.length > 0 ? go : inEach("go.work", /\S/, "go.sh")) : []),
    ...(usesToolchain(workspace, "rust") ? rust : []),
    ...(mentionsProgram(workspace, "mvnw?") ? maven.slice(0, 1) : []),
    ...(mentionsProgram(workspace, "gradlew?") ? gradle.slice(0, 1) : []),
  ];
}
