import { cpSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { folderWith, ROOT } from "../support/files.js";
import { expectToInstall, shell } from "../support/package.js";

const isSource = (path: string) =>
  !/^(\.git|\.ci|\.tillgreen|\..*_cache|__pycache__|node_modules|dist|.*\.tgz)$/.test(basename(path));
const filesIn = (dir: string) => readdirSync(dir, { recursive: true, encoding: "utf8" }).toSorted();

test("the tarball installs in an empty folder, with the images, the dashboard and the types", async () => {
  // Packing builds, and other tests are using dist/.
  const copy = folderWith();
  cpSync(ROOT, copy, { recursive: true, filter: isSource });
  symlinkSync(join(ROOT, "node_modules"), join(copy, "node_modules"));
  // It would install afresh through that link.
  writeFileSync(join(copy, "scripts/install.sh"), "");
  await shell(copy, "npm pack");

  const installed = await expectToInstall(
    join(
      copy,
      readdirSync(copy).find((name) => name.endsWith(".tgz"))!,
    ),
  );

  for (const name of ["sandbox-images", "examples"]) {
    expect(filesIn(join(installed, name))).toEqual(filesIn(join(copy, name)));
  }
}, 600_000);
