import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { ROOT } from "../support/files.js";
import { expectToInstall } from "../support/package.js";

test("the last commit installs from a git URL, and builds itself", async () => {
  const installed = await expectToInstall(`git+${pathToFileURL(resolve(ROOT)).href}`);

  expect(existsSync(join(installed, "src"))).toBe(false);
});
