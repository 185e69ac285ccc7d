import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { read, ROOT } from "../support/files.js";

/** The folders of src/ as docs/architecture.md lists them, from the top down. */
const LAYERS = Array.from(read(ROOT, "docs/architecture.md").matchAll(/^\| `src\/(\w+)` /gm), ([, folder]) => folder!);

/** Each file's imports of other files in the same tree. */
function importsIn(
  tree: string,
  pattern: RegExp,
  pathOf: (from: string, name: string) => string,
): Map<string, string[]> {
  const files = readdirSync(join(ROOT, tree), { recursive: true, encoding: "utf8" }).filter((file) =>
    /\.(tsx?|[cm]js|py)$/.test(file),
  );
  const stem = (file: string) => file.replace(/\.\w+$/, "");

  return new Map(
    files.map((file) => [
      stem(file),
      Array.from(read(ROOT, tree, file).matchAll(pattern), ([, name, other]) => stem(pathOf(file, (name ?? other)!))),
    ]),
  );
}

const relative = (from: string, name: string) => join(dirname(from), name);
const SOURCE = importsIn("src", /(?:from |import\()"(\.[^"]+)"/g, relative);

function cycleIn(imports: Map<string, string[]>): string[] {
  const cleared = new Set<string>();
  const visit = (file: string, path: string[]): string[] => {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];

    for (const next of cleared.has(file) ? [] : (imports.get(file) ?? [])) {
      const cycle = visit(next, [...path, file]);
      if (cycle.length > 0) return cycle;
    }
    cleared.add(file);

    return [];
  };

  return [...imports.keys()].map((file) => visit(file, [])).find((cycle) => cycle.length > 0) ?? [];
}

test("the manual lists every folder, and imports only point down its list", () => {
  const folders = readdirSync(join(ROOT, "src")).filter((name) => !name.includes("."));
  const depthOf = (file: string) =>
    file.includes("/") ? LAYERS.indexOf(file.split("/")[0]!) : file === "index" ? 0 : Infinity;
  const upward = [...SOURCE].flatMap(([file, imports]) =>
    imports.filter((other) => depthOf(other) < depthOf(file)).map((other) => `${file} -> ${other}`),
  );

  expect(LAYERS.toSorted()).toEqual(folders.toSorted());
  expect(upward).toEqual([]);
});

test.each([
  ["src", SOURCE],
  ["Node's adapter", importsIn("sandbox-images/node/adapter", /(?:from |require\(|import\()"(\.[^"]+)"/g, relative)],
  [
    "Python's adapter",
    importsIn(
      "sandbox-images/python/adapter/tillgreen_adapter",
      /^ *from \.(\w+) import|^ *from \. import (\w+)/gm,
      (_from, name) => name,
    ),
  ],
])("%s has no import cycle, not even of types", (_name, imports) => {
  expect([...imports.values()].flat().filter((file) => imports.has(file)).length).toBeGreaterThan(10);
  expect(cycleIn(imports)).toEqual([]);
});
