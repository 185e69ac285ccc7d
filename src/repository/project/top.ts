import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import picomatch from "picomatch";
import { parse as parseToml } from "smol-toml";
import { parse as parseYaml } from "yaml";
import { z } from "zod";
import { TillgreenError } from "../../errors.js";
import { shellWord } from "../../host/shell.js";

const Globs = z.array(z.string()).catch([]);
const Members = z.object({ members: Globs, exclude: Globs });

const NpmWorkspace = z.object({ workspaces: z.union([z.array(z.string()), z.object({ packages: Globs })]) });

const globsOf = ({ members, exclude }: z.infer<typeof Members>): string[] => [
  ...members,
  ...exclude.map((glob) => `!${glob}`),
];
const found = (text: string, pattern: RegExp): string[] => Array.from(text.matchAll(pattern), ([, path = ""]) => path);

/** A member's manifest, its workspace's, and how that lists the members. Reading it may throw. */
const WORKSPACES: [member: string, top: string, members: (text: string) => string[]][] = [
  ["package.json", "pnpm-workspace.yaml", (text) => z.object({ packages: Globs }).parse(parseYaml(text)).packages],
  [
    "package.json",
    "package.json",
    (text) => {
      const { workspaces } = NpmWorkspace.parse(JSON.parse(text));
      return Array.isArray(workspaces) ? workspaces : workspaces.packages;
    },
  ],
  ["Cargo.toml", "Cargo.toml", (text) => globsOf(Members.parse(parseToml(text).workspace))],
  [
    "pyproject.toml",
    "pyproject.toml",
    (text) => globsOf(z.object({ uv: z.object({ workspace: Members }) }).parse(parseToml(text).tool).uv.workspace),
  ],
  ["go.mod", "go.work", (text) => found(text, /^(?:use)?\s*(\.\/\S+)/gm)],
  ["pom.xml", "pom.xml", (text) => found(text, /<module>\s*([^<\s]+)/g)],
  ...["", ".kts"].flatMap((own) =>
    ["", ".kts"].map((its): (typeof WORKSPACES)[number] => [
      `build.gradle${own}`,
      `settings.gradle${its}`,
      (text) => found(text, /["']:?([\w:.-]+)["']/g).map((name) => name.replaceAll(":", "/")),
    ]),
  ),
];

/**
 * The top of the workspace that a folder is a member of, or else the folder itself. On its own a member has neither
 * its lock file nor its siblings, and an installer would ask a public registry for those.
 */
export function topOf(folder: string): string {
  for (let above = folder; !existsSync(join(above, ".git")) && above !== dirname(above);) {
    above = dirname(above);
    if (WORKSPACES.some((workspace) => isMember(folder, above, workspace))) return topOf(above);
  }

  return folder;
}

function isMember(folder: string, top: string, [own, its, membersIn]: (typeof WORKSPACES)[number]): boolean {
  if (!existsSync(join(folder, own))) return false;

  try {
    const globs = membersIn(new TextDecoder().decode(readFileSync(join(top, its))));
    const matches = (glob: string): boolean =>
      picomatch.isMatch(relative(top, folder), glob.replace(/^!?(\.\/)?|\/$/g, "") || ".");

    return (
      globs.some((glob) => !glob.startsWith("!") && matches(glob)) &&
      !globs.some((glob) => glob.startsWith("!") && matches(glob))
    );
  } catch {
    // There is no such file, or it declares no workspace.
    return false;
  }
}

/** In a module's own folder, Maven takes its siblings from a registry and never from the tree. */
export function assertMavenFindsSiblings(top: string, folder: string, command: string): void {
  const path = join(top, folder, "pom.xml");
  if (!/\bmvnw?\b/.test(command) || !existsSync(path)) return;

  const pom = readFileSync(path, "utf8");
  const [, group] = /<parent>[^]*?<groupId>([^<]+)/.exec(pom) ?? [];
  const groups = found(pom, /<dependency>[^]*?<groupId>([^<]+)/g);
  if (!groups.some((other) => other === group || /^\$\{project\.(parent\.)?groupId\}$/.test(other))) return;

  throw new TillgreenError(
    `This module depends on its siblings, which Maven would ask a registry for. Start in ${top}, with: ` +
      `mvn test -pl ${shellWord(folder)} -am`,
  );
}
