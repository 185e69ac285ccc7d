import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { folderWith, read, ROOT } from "../support/files.js";
import { namesOffered } from "../support/interface.js";
import { allBlocks, FENCE, PAGES } from "../support/manual.js";
import { addTask, loadTasks } from "../support/tasks.js";

const proseOf = (page: string) => read(ROOT, page).replace(FENCE, "");

function anchorsIn(page: string): string[] {
  return Array.from(proseOf(page).matchAll(/^#+ (.*)/gm), ([, heading]) =>
    heading!
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );
}

test("every link leads to a file and a heading, and the README lists every page", () => {
  const links = PAGES.flatMap((page) =>
    Array.from(proseOf(page).matchAll(/\]\((?!https:)([^)#]*)#?([^)]*)\)/g), ([, path, anchor]) => ({
      page,
      target: path ? join(dirname(page), path) : page,
      anchor,
    })),
  );
  const broken = links.filter(
    ({ target, anchor }) => !existsSync(join(ROOT, target)) || (anchor && !anchorsIn(target).includes(anchor)),
  );

  expect(broken).toEqual([]);
  expect(links.flatMap(({ page, target }) => (page === "README.md" ? target : []))).toEqual(
    expect.arrayContaining(PAGES.slice(1)),
  );
});

test("every command that it shows exists, with its flags", () => {
  const spans = PAGES.flatMap((page) => proseOf(page).match(/`[^`]+`/g) ?? []);
  const code = [...spans, ...allBlocks("sh").map(([, block]) => block)].join("\n");

  const shown = Array.from(code.matchAll(/(?:tillgreen|npm start --) ([a-z]+)([^`#\n]*)/g)).flatMap(
    ([, command, rest]) => {
      const [ours] = rest!.replace(/".*?"/g, "").split(" -- ");
      return ["", ...(ours!.match(/ --[\w-]+/g) ?? [])].map((flag) => `tillgreen ${command}${flag}`);
    },
  );
  const offered = namesOffered();

  expect(shown).toContain("tillgreen worker --role");
  expect(shown.filter((name) => !offered.includes(name))).toEqual([]);
});

test("the library's page names every export", () => {
  const exported = Array.from(read(ROOT, "src/index.ts").matchAll(/\{([^}]*)\}/g), ([, names]) =>
    names!.match(/\w+/g)!,
  ).flat();
  const page = proseOf("docs/library.md");

  expect(exported).toContain("RunOptions");
  expect(exported.filter((name) => !new RegExp(`\`${name}[\`(]`).test(page))).toEqual([]);
});

test.each(allBlocks("yaml"))("a task, or a part of one, in %s is read as it is written", async (_page, code) => {
  const given = parse(code);
  const needs = Object.entries(given.prompt ? {} : addTask()).filter(
    ([key]) => !(key in given) && (key !== "entry_point" || !given.tests),
  );
  const rest = needs.map(([key, value]) => `${key}: ${JSON.stringify(value)}\n`).join("");
  const dir = folderWith({ "task.yaml": code + rest, "test-folder/test_shop.py": "" });

  expect(await loadTasks([join(dir, "task.yaml")])).toHaveLength(1);
});
