import { describe, expect, test } from "vitest";
import { callTool } from "../../src/model/functions.js";
import { workspaceOf } from "../../src/repository/workspace.js";
import { contextFor } from "../../src/writer/context.js";
import { readingTools } from "../../src/writer/tools.js";
import { treeOf } from "../support/repos.js";

const workspace = (files: Record<string, string>) => workspaceOf({ base: treeOf(files) }, "go test ./...", {});

test("ordinary source with a test's word in its name is not protected, and specs are", () => {
  const free = {
    "src/image-spec.ts": "export const spec = 1;",
    "src/ImageSpec.java": "class ImageSpec {}",
    "src/open_spec.py": "",
    "packages/openapi-spec/package.json.md": "",
    "packages/openapi-spec/src/index.ts": "",
    "packages/test-runner/src/run.ts": "",
    "lib/spec/parser.go": "",
    "lib/ab-testing/split.js": 'require("../../src/ab-test.js");',
    "src/ab-test.js": "exports.pick = () => 1;",
  };
  const covered = {
    "packages/openapi-spec/src/index.test.ts": "",
    "packages/openapi-spec/package.json": "",
    "packages/test-runner/package.json": "",
    "src/cart-spec.js": 'describe("cart", () => {});',
    "src/app.e2e-spec.ts": "",
    "src/test-data.js": "exports.expected = 1;",
    "lib/cart_spec.rb": "",
    "spec/support/helper.rb": "",
    "spec/cart_spec.rb": "",
    "testing/test_a.py": "",
    "testing/util.py": "",
    "src/test-utils/render.ts": "",
  };
  const { covers } = workspace({ ...free, ...covered }).protection;

  expect(Object.keys({ ...free, ...covered }).filter((path) => covers(path))).toEqual(Object.keys(covered));
});

describe("the context", () => {
  const filler = (prefix: string, count: number) =>
    Array.from(
      { length: count },
      (_, n) => `func ${prefix}${n}() int {\n${"\t// padding\n".repeat(20)}\treturn ${n}\n}\n`,
    ).join("");
  const space = workspace({
    "shop.go": `${filler("other", 300)}func Checkout() int {\n\treturn price()\n}\n${filler("more", 300)}func price() int {\n\treturn canary\n}\n`,
    "shop_test.go": `${filler("TestOther", 300)}func TestBuying(t *T) {\n\tCheckout()\n}\n`,
    "unrun_test.go": filler("TestUnrun", 10),
  });
  const context = contextFor(space, {
    tree: space.base,
    changed: [],
    output: "--- FAIL: TestBuying (0.00s)",
    budget: 16_000,
  });

  test("follows calls from the failing test to a function at the end of a long file", () => {
    expect(context).toContain("return canary");
    expect(context).toContain("func TestBuying");
    expect(context.length).toBeLessThanOrEqual(16_000);
  });

  test("spends next to nothing on other tests", () => {
    expect(context).not.toContain("TestUnrun");
    expect(context.match(/func TestOther/g)?.length ?? 0).toBeLessThan(3);
  });
});

describe("the reading tools", () => {
  const many = Array.from({ length: 400 }, (_, n) => [`data/part/${n}.txt`, ""]);
  const space = workspace({
    ...Object.fromEntries(many),
    "src/a.py": "def One():\n    return 1\n",
    "src/b.js": `${"a".repeat(60)}!\nfunction one() {}`,
  });

  const call = async (name: string, input: object) => {
    const called = readingTools(space, space.base).find((tool) => tool.name === name)!;
    const entry: any = await callTool(called, { id: "1", name, input }, "", new AbortController().signal);

    return entry.result.is_error ? `error: ${entry.result.output}` : entry.result.output;
  };

  test.each([
    ["read_file", { path: "./src/a.py" }, "1\tdef One():\n2\t    return 1"],
    ["read_file", { path: "src/a.py", to_line: 1 }, "1\tdef One():\n[... it has 2 lines ...]"],
    ["search", { pattern: "(def|function) one" }, "src/a.py:1: def One():\nsrc/b.js:2: function one() {}"],
    ["search", { pattern: "One" }, "src/a.py:1: def One():"],
    ["search", { pattern: "one", path: "*.js" }, "src/b.js:2: function one() {}"],
    ["search", { pattern: "one(" }, expect.stringMatching(/^error: Invalid regular/)],
    ["search", { pattern: "^(a+)+$" }, expect.stringMatching(/^error: .*timed out/)],
    ["list_files", {}, "data/part/ (400 files)\nsrc/a.py\nsrc/b.js"],
    ["list_files", { path: "src/" }, "src/a.py\nsrc/b.js"],
  ])("%s %j", async (name, input, output) => expect(await call(name, input)).toEqual(output));
});
