import { appendFileSync, cpSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exec } from "../../src/index.js";
import { recipeFor } from "../../src/sandbox/docker/images/images.js";
import { folderWith, ROOT } from "../support/files.js";

test("an image's tag follows its content and the supervisor's, and nothing else", () => {
  const sources = folderWith();
  cpSync(join(ROOT, "sandbox-images"), sources, { recursive: true });
  const tag = () => recipeFor("python", sources).tag;

  mkdirSync(join(sources, "python/adapter/__pycache__"), { recursive: true });
  writeFileSync(join(sources, "python/adapter/__pycache__/x.pyc"), "");
  const tags = [tag()];
  expect(tags[0]).toBe(recipeFor("python").tag);

  for (const file of ["python/adapter/run_parent.py", "supervisor/main.go"]) {
    appendFileSync(join(sources, file), "\n");
    tags.push(tag());
  }
  expect(new Set(tags).size).toBe(3);
});

test("the Python image has pytest and numpy", async () => {
  expect(await exec({ code: "import numpy, pytest\nprint(numpy.arange(4).sum())" })).toMatchObject({ stdout: "6\n" });
});
