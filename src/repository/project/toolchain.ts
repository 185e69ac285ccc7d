import type { Workspace } from "../workspace.js";

/** A workspace whose image is being planned. `setup` is the user's own way to install its dependencies. */
export type Planned = Pick<Workspace, "base" | "read" | "invocation"> & { setup?: string };

/** The languages whose projects are known. */
export type ProjectKind = "python" | "javascript" | "go" | "rust" | "java" | "cpp";

/** The programs that belong to each toolchain, and the files that a project in it has. The commonest come first. */
const SIGNS: [ProjectKind, programs: string, files: RegExp][] = [
  ["javascript", "node|npm|npx|yarn|pnpm|jest|vitest|mocha|ava|tap|tsx|tsc|eslint", /^package\.json$/],
  [
    "python",
    String.raw`python[\d.]*|pytest|py\.test|tox|nox|uv|poetry|pip3?|coverage|mypy|ruff|flake8`,
    /^(pyproject\.toml|setup\.py|requirements.*\.txt)$/,
  ],
  ["go", "go", /^go\.mod$/],
  ["rust", "cargo|rustc", /^Cargo\.toml$/],
  ["java", "javac?|mvnw?|gradlew?", /^(pom\.xml|build\.gradle(\.kts)?)$/],
  ["cpp", String.raw`gcc|cc|[gc]\+\+|cmake|ctest`, /^CMakeLists\.txt$/],
];

const EXTENSIONS: Record<ProjectKind, RegExp> = {
  python: /\.py$/,
  javascript: /\.[cm]?[jt]sx?$/,
  go: /\.go$/,
  rust: /\.rs$/,
  java: /\.java$/,
  cpp: /\.c(c|pp|xx)?$/,
};

/** Words that are no installed program, whatever they are called: folders, outputs, and what is only read or moved. */
const NO_PROGRAMS =
  /(?<=(?:^|[;&|(\n])\s{0,20}(?:cd|pushd|cat|echo|ls|cp|mv|rm|mkdir|touch|chmod|grep|diff|tee) )[^;&|()`\n]*|(?<=(?:\s-[oC]|[<>]) ?)[^\s;&|()]+|(?<![\w.])\.\/(?!(?:mvnw|gradlew)\b)[\w.+-]+(?![\w./+-])/g;

/** Where a text first has one of these programs as a word, or as the end of a path. It is -1 if it has none. */
export function indexOfProgram(programs: string, text: string): number {
  return text
    .replace(NO_PROGRAMS, (words) => " ".repeat(words.length))
    .search(new RegExp(`(?<=^|[\\s;&|("'\`@]|bin/|\\./)(${programs})(?=$|[\\s;&|)"'\`])`));
}

/** By the command, then by what that starts, then by the project's files. */
export function toolchainOf({ invocation, base, read }: Planned): ProjectKind {
  const firstLines = invocation.files.map((path) => /^#!.*/.exec(read(path) ?? "")?.[0] ?? "");

  for (const text of [...invocation.commands, ...firstLines]) {
    const named = SIGNS.map(([toolchain, programs]) => ({ toolchain, at: indexOfProgram(programs, text) }));
    const [first] = named.filter(({ at }) => at >= 0).toSorted((a, b) => a.at - b.at);
    if (first) return first.toolchain;
  }

  const paths = [...base.keys()];
  const declared = SIGNS.find(([, , files]) => paths.some((path) => files.test(path)));
  const countOf = (toolchain: ProjectKind): number => paths.filter((path) => EXTENSIONS[toolchain].test(path)).length;

  return (
    declared?.[0] ??
    SIGNS.reduce<ProjectKind>((most, [next]) => (countOf(next) > countOf(most) ? next : most), "python")
  );
}

/** Whether a command needs a toolchain, as its own or beside that. */
export function usesToolchain(workspace: Planned, wanted: ProjectKind): boolean {
  const programs = SIGNS.find(([toolchain]) => toolchain === wanted)?.[1] ?? "";

  return toolchainOf(workspace) === wanted || mentionsProgram(workspace, programs);
}

/** Whether the command, what it starts, or --setup names one of these programs. */
export function mentionsProgram({ invocation, setup = "" }: Planned, programs: string): boolean {
  return [...invocation.commands, setup].some((text) => indexOfProgram(programs, text) >= 0);
}
