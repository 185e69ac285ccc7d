import { posix } from "node:path";
import { parse } from "smol-toml";
import { z } from "zod";
import { shellWord } from "../../host/shell.js";
import { PYTHON_ENVIRONMENT } from "../../sandbox/docker/images/project-image.js";
import { subtree } from "../tree/tree.js";
import { mentionsProgram, type Planned } from "./toolchain.js";

const Groups = z.record(z.string(), z.array(z.unknown())).catch({});

const Project = z.object({
  "build-system": z.unknown().optional(),
  "dependency-groups": Groups,
  project: z.object({ dependencies: z.array(z.string()).catch([]), "optional-dependencies": Groups }).optional(),
});
type Project = z.infer<typeof Project>;

const MAIN_REQUIREMENTS = /^(requirements|requirements\/(base|main|common))\.txt$/;
const TEST_REQUIREMENTS = /^(requirements[._/-]test(s|ing)?|tests?[._/-]requirements)\.txt$/;
const DEV_REQUIREMENTS = /^(requirements[._/-]dev|dev[._-]requirements)\.txt$/;

const RUNNERS = ["pytest", "coverage", "mypy", "ruff", "flake8", "tox", "nox", "uv"];

/** A guess at what must be installed. No verdict rests on it: the hooks say which runner has really run. */
export function runsPytest({ invocation: { commands, files }, read }: Planned): boolean {
  return (
    commands.some((command) => /\b(pytest|py\.test)\b/.test(command)) ||
    files.some((path) => read(path)?.includes("pytest.main"))
  );
}

/** The lowest version that the project declares, as in [3, 14]. uv fetches whichever it needs. */
export function leastPython({ base, read }: Planned): number[] | undefined {
  const [, major, minor] =
    /^requires-python *= *["'][^"']*?(?:>=|~=|==) *(\d+)\.(\d+)/m.exec(read("pyproject.toml") ?? "") ?? [];

  return major && !base.has("uv.lock") ? [Number(major), Number(minor)] : undefined;
}

/** Installs what the command names, if the project's dependencies have not. */
export function pythonRunnerSteps(workspace: Planned): string[] {
  const wanted = RUNNERS.filter(
    (name) => mentionsProgram(workspace, name) || (name === "pytest" && runsPytest(workspace)),
  );
  const isCovered = workspace.invocation.commands.some((command) => command.includes("--cov"));

  const steps = [...wanted, ...(isCovered ? ["pytest-cov"] : [])].map(
    (name) => `pip show --quiet ${name} 2>/dev/null || pip install ${name}`,
  );

  // A command may name the user's own environment.
  const own = new Set(
    workspace.invocation.commands.flatMap((command) => command.match(/(?<![\w.])\.?venv(?=\/bin\/)/g) ?? []),
  );

  return [...steps, ...Array.from(own, (name) => `[ -e ${name} ] || ln -s ${PYTHON_ENVIRONMENT} ${name}`)];
}

/** Our Python image already has pytest, and no need of the network for it. */
export function needsMoreThanPytest(workspace: Planned): boolean {
  return pythonRunnerSteps(workspace).some((step) => !step.endsWith(" pytest")) || mentionsProgram(workspace, "poetry");
}

/** Installers, which must be there before any other step. Poetry's own dependencies are kept apart. */
export function pythonInstallerSteps(workspace: Planned): string[] {
  const { base, invocation } = workspace;
  const has = (name: string): boolean => invocation.folders.some((folder) => base.has(posix.join(folder, name)));
  const poetry = `${PYTHON_ENVIRONMENT}-poetry`;

  return [
    has("uv.lock") ||
    mentionsProgram(workspace, "uv") ||
    workspace.read("pyproject.toml")?.includes("[tool.uv.workspace]")
      ? "pip install uv"
      : "",
    has("poetry.lock") || mentionsProgram(workspace, "poetry")
      ? `python3 -m venv ${poetry}; ${poetry}/bin/pip install poetry; ln -s ${poetry}/bin/poetry ${PYTHON_ENVIRONMENT}/bin`
      : "",
  ].filter(Boolean);
}

/** For each folder that the command may run in. */
export function pythonDependencySteps(workspace: Planned): string[] {
  // Only uv knows that a member's dependency is its sibling. pip would ask the public registry for it.
  if (/^\[tool\.uv\.workspace\]/m.test(workspace.read("pyproject.toml") ?? ""))
    return ["uv sync --inexact --all-packages --all-extras"];

  return workspace.invocation.folders.flatMap((folder) => {
    if (folder === ".") return stepsAtTheTop(workspace);

    const base = subtree(workspace.base, folder);
    const steps = stepsAtTheTop({ ...workspace, base, read: (path) => workspace.read(`${folder}/${path}`) });

    return steps.map((step) => `(cd ${shellWord(`./${folder}`)}; ${step})`);
  });
}

/** The project itself is installed as editable, so that the tests import whatever is in the tree at the time. */
function stepsAtTheTop(workspace: Planned): string[] {
  const { base, read } = workspace;
  const { project, "build-system": buildSystem, "dependency-groups": groups } = projectIn(read("pyproject.toml"));

  const extra = forTests(Object.keys(project?.["optional-dependencies"] ?? {})) ?? extraInSetup(workspace);
  const group = forTests(Object.keys(groups));

  if (base.has("poetry.lock") || (buildSystem && mentionsProgram(workspace, "poetry")))
    return ["poetry install || poetry install --no-root"];

  if (base.has("uv.lock")) {
    const choices = `${extra ? ` --extra ${extra}` : ""}${group ? ` --group ${group}` : ""}`;
    return [`uv sync --frozen --inexact${choices}`];
  }

  const listed = (pattern: RegExp): string[] => [...base.keys()].filter((path) => pattern.test(path));
  const tested = listed(TEST_REQUIREMENTS);
  const files = [...listed(MAIN_REQUIREMENTS), ...(tested.length > 0 ? tested : listed(DEV_REQUIREMENTS))];

  const declared = [...(project?.dependencies ?? []), ...(project?.["optional-dependencies"][extra ?? ""] ?? [])];
  const itself = `pip install --editable ${shellWord(extra ? `.[${extra}]` : ".")}`;

  return [
    ...files.filter((path) => /^\s*[^#\s]/m.test(read(path) ?? "")).map((path) => `pip install --requirement ${path}`),
    group ? installing(membersOf(groups, group)) : "",
    // Not everything with a pyproject.toml can be built as a package.
    base.has("setup.py") ? itself : (project ?? buildSystem) ? `${itself} || ${installing(declared)}` : "",
  ].filter(Boolean);
}

function projectIn(toml = ""): Project {
  try {
    return Project.parse(parse(toml));
  } catch {
    return { "dependency-groups": {} };
  }
}

function forTests(choices: readonly string[]): string | undefined {
  return ["test", "tests", "testing", "dev"].find((name) => choices.includes(name));
}

function extraInSetup({ read }: Planned): string | undefined {
  const text = `${read("setup.py") ?? ""}\n${read("setup.cfg") ?? ""}`.replace(/^[^]*?(extras_require|$(?![^]))/, "");

  return forTests(
    Array.from(text.matchAll(/["'](\w+)["']\s*:|^(\w+) *=/gm), ([, quoted, bare]) => quoted ?? bare ?? ""),
  );
}

/** A group may include others. */
function membersOf(groups: Project["dependency-groups"], name: string): unknown[] {
  const { [name]: members = [], ...others } = groups;

  return members.flatMap((member) => {
    const included = z.object({ "include-group": z.string() }).safeParse(member).data;
    return included ? membersOf(others, included["include-group"]) : [member];
  });
}

function installing(requirements: readonly unknown[]): string {
  const words = requirements.filter((requirement) => typeof requirement === "string").map(shellWord);

  return words.length > 0 ? `pip install -- ${words.join(" ")}` : "true";
}
