import { stripVTControlCharacters } from "node:util";
import type { Change } from "../../draft/draft.js";
import { problemWithPaths } from "../../draft/paths.js";
import { MIB } from "../../input/quantity.js";
import { readArchive } from "../../repository/tree/archive.js";
import { changesBetween, filesOf, filtered, type Tree } from "../../repository/tree/tree.js";
import { type ImageSpec, imageOf } from "../../sandbox/image-spec.js";
import type { Sandbox, SandboxFile } from "../../sandbox/sandbox.js";
import { COMPILER_LIMITS } from "../compile.js";
import { readable } from "../feedback.js";
import { linkScript } from "./in-container.js";

export const GIT_IMAGE: ImageSpec = {
  toolchain: { name: "git", image: "git", program: "git" },
  image: undefined,
  packages: [],
  needs: "toolchain",
  needsNpm: false,
};

/** The commands that its harness tries in turn. */
export const SWE_BENCH_WAYS = [
  "git apply",
  "git apply --3way",
  "git apply --reject",
  "patch --batch --forward --fuzz=5 --no-backup-if-mismatch -p1 -i",
  "git apply --check --reverse",
];

const HEADER = /^[ \t]*(diff |--- |\+\+\+ |\*\*\* |rename |copy |Index: ).*/gm;

/** The first folder of each side of a file's header. */
const SIDES = /^(?:diff --git "?([^/\s]*)\/.{1,1000} "?([^/\s]*)\/|--- "?([^/\s]*)\/.*\n\+\+\+ "?([^/\s]*)\/)/gm;
const ESCAPES: Record<string, string> = { t: "\t", n: "\n" };

export interface Patching {
  tree: Tree;
  /** Other versions of its files, which a merge may need. */
  committed?: Tree;
  patch: string;
  ways: readonly string[];
  images: Readonly<Record<string, string>>;
}

/**
 * A patch, and ways to apply it, that tolerate the usual damage: colours, CRLF, wrong line counts, changed white space,
 * missing a/ and b/ prefixes, and .pyc files. Apart from white space, its context lines must still match.
 */
export function lenientPatching(given: string): Pick<Patching, "patch" | "ways"> {
  const plain = given.startsWith("\u001B[") ? stripVTControlCharacters(given) : given;
  const patch = /^(diff --git|\+\+\+) .*(?<ending>\r?)/m.exec(plain)?.groups?.ending
    ? plain.replaceAll("\r\n", "\n")
    : plain;

  // A new file applies anywhere, so whether its path has a prefix must be known first. /dev/null has no first folder.
  const hasPrefixes = Array.from(patch.matchAll(SIDES), (match) => match.slice(1).filter(Boolean)).some(
    ([one, other]) => (other === undefined ? one === "a" || one === "b" : one !== other),
  );

  const ways = (hasPrefixes ? [1, 0] : [0, 1]).flatMap((strip) =>
    ["", " --ignore-whitespace", " --recount --ignore-whitespace"].map(
      (leniency) => `git apply -p${strip} --exclude=*.pyc${leniency}`,
    ),
  );

  return { patch, ways };
}

/** What a patch does to a tree, or why it does not apply. It is applied in a sandbox, and throws as that does. */
export async function applyPatch(
  sandbox: Sandbox,
  { tree, committed = new Map(), patch: given, ways, images }: Patching,
  signal?: AbortSignal,
): Promise<Change[] | string> {
  if (given.trim() === "") return [];

  const patch = given.replace(/^\ufeff/, "").replace(/(?<!\n)$/, "\n");
  const isNamed = namedBy(patch);
  const before = filtered(tree, isNamed);
  const under = (folder: string, some: Tree): SandboxFile[] =>
    filesOf(some).map((file) => ({ ...file, path: `${folder}/${file.path}` }));

  const files = [
    ...under("tree", before),
    ...under("committed", filtered(committed, isNamed)),
    { path: "links.sh", content: linkScript(before) },
    { path: "patch", content: patch },
  ];
  const printed = { stdout: [] as Buffer[], stderr: [] as Buffer[] };

  const { limit, candidate } = await sandbox.execute(
    {
      image: imageOf(GIT_IMAGE, images),
      limits: { ...COMPILER_LIMITS, output: 64 * MIB },
      candidate: { argv: ["/opt/tillgreen/bin/apply", ...ways], env: [], files, reportBytes: 0 },
      onOutput: (_role, channel, bytes) => void printed[channel === "stdout" ? channel : "stderr"].push(bytes),
    },
    signal,
  );

  if (limit) return `Applying it reached the ${limit} limit.`;
  if (candidate?.code !== 0) return readable(Buffer.concat(printed.stderr).toString().slice(0, 1500));

  const changes = changesBetween(before, await readArchive(printed.stdout));
  const bad = problemWithPaths(changes.map(({ path }) => path).filter((path) => !tree.has(path)));

  return bad ? `Its file ${JSON.stringify(bad.path.slice(0, 200))} ${bad.problem}.` : changes;
}

/** Only the files that a patch may mean are sent along. Git writes unusual names with escapes. */
function namedBy(patch: string): (path: string) => boolean {
  const headers = (patch.match(HEADER) ?? []).join("\n");
  const bytes = Buffer.from(headers)
    .toString("latin1")
    .replace(/\\([0-7]{3}|.)/g, (_, code: string) =>
      code.length === 3 ? String.fromCodePoint(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
    );
  const both = `${headers}\n${Buffer.from(bytes, "latin1").toString()}`;

  return (path) => both.includes(path);
}
