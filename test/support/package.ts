import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { startProgram } from "./cli.js";
import { folderWith, read, ROOT } from "./files.js";
import { blocksIn } from "./manual.js";

/** Without what `npm test` tells its children about this checkout. */
const OUTSIDE = {
  ...Object.fromEntries(
    Object.keys(process.env).flatMap((name) =>
      /^npm_(package|lifecycle|config_local)/.test(name) ? [[name, undefined]] : [],
    ),
  ),
  npm_config_audit: "false",
  npm_config_prefer_offline: "true",
};

export async function shell(cwd: string, script: string, ...args: string[]) {
  const ended = await startProgram("sh", ["-e", "-c", script, "sh", ...args], { cwd, env: OUTSIDE }).ended;
  if (ended.status !== 0) throw new Error(`${script}\n${ended.stdout}${ended.stderr}`);

  return ended;
}

/** Follows the manual's three lines in an empty folder, and goes on to use all that the package must include. */
export async function expectToInstall(source: string) {
  const cwd = folderWith();
  const { stderr } = await shell(cwd, blocksIn("docs/cli.md", "sh")[0]!.replace(/\S+\.tgz/, '"$1"'), source);

  expect(stderr).toContain("Solved on attempt 2. The pass is sealed.");
  expect(read(cwd, "node_modules/tillgreen/dist/task.schema.json")).toBe(read(cwd, "task.schema.json"));

  writeFileSync(
    join(cwd, "quiet.mjs"),
    `import { writeFileSync } from "node:fs";
    import { report, run } from "tillgreen";
    const { dir } = await run("parse-duration.yaml", { replay: "parse-duration.replay.jsonl" });
    await run("absent.yaml").catch(() => {});
    writeFileSync("report.html", await report(dir, { format: "html" }));`,
  );
  expect(await shell(cwd, "node quiet.mjs")).toMatchObject({ stdout: "", stderr: "" });
  expect(read(cwd, "report.html")).toContain("Solve rate by attempt");

  cpSync(join(ROOT, "test/fixtures/released/format-1/program.ts"), join(cwd, "program.mts"));
  const flags = "--noEmit --strict --module nodenext --target es2022 --types node";
  await shell(cwd, `"$1/.bin/tsc" ${flags} --typeRoots "$1/@types" program.mts`, join(ROOT, "node_modules"));

  return join(cwd, "node_modules/tillgreen");
}
