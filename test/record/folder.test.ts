import { spawnSync } from "node:child_process";
import { appendFileSync, chmodSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { isLocked, lockFolder } from "../../src/host/lock.js";
import { fix, resume, type RunEvent } from "../../src/index.js";
import { MAIN, start, startProgram, until } from "../support/cli.js";
import { sleeper } from "../support/cluster.js";
import { folderWith, jsonl, read } from "../support/files.js";
import { draft, failure, messagesServer } from "../support/messages-server.js";
import { edit, fixWith, PYTHON, repositoryWith } from "../support/repos.js";
import { runWith } from "../support/runs.js";
import { addTask, RIGHT } from "../support/tasks.js";

const pathsIn = (dir: string) => readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) => join(dir, name));
const filesHolding = (dir: string, text: string) =>
  pathsIn(dir).filter((path) => statSync(path).isFile() && read(path).includes(text));

test("a run folder is its owner's alone, and a saved solution is as any file", async () => {
  const [out, elsewhere] = [folderWith(), folderWith({ usual: "" })];
  chmodSync(out, 0o755);
  await runWith([draft(RIGHT)], { out, save: join(elsewhere, "saved") });

  expect(pathsIn(out)).toContain(join(out, "solutions", "add.py"));
  expect([out, ...pathsIn(out)].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  expect(statSync(join(elsewhere, "saved")).mode).toBe(statSync(join(elsewhere, "usual")).mode);
});

describe("the record of fix holds no secret", () => {
  const SECRET = "API_TOKEN=canary-0123456789\n";
  const command = `grep -q API_TOKEN .env && ${PYTHON.command}`;

  test("although its checks have them, also after resume", async () => {
    const cwd = repositoryWith({ ...PYTHON.files, ".env": SECRET });
    const { out } = await fixWith(cwd, command, [failure(401, "authentication_error", "No.")]);
    const { env } = await messagesServer([edit("calc.py", "a - b", "a + b")]);

    rmSync(join(cwd, ".env"));
    await expect(resume(out, { cwd, env })).rejects.toThrow(/\.env is gone.*Put it back/);

    writeFileSync(join(cwd, ".env"), SECRET);
    expect((await resume(out, { cwd, env })).status).toBe("green");
    expect(filesHolding(out, "canary")).toEqual([]);
  });

  test("nor one that an agent writes", async () => {
    const cwd = repositoryWith({ ...PYTHON.files, "secrets.txt": "OLD_TOKEN=canary-9876543210\n" });
    const agent = `cat ${join(folderWith({ secret: SECRET }), "secret")} >>secrets.txt; sed -i 's/a - b/a + b/' calc.py`;
    const { status, dir, fix: repair } = await fix(command.replace(".env", "secrets.t?t"), { cwd, agent });

    expect([status, repair.files]).toEqual(["green", ["calc.py", "secrets.txt"]]);
    expect(filesHolding(dir, "canary")).toEqual([]);
  });
});

describe("a run folder has one writer", () => {
  const canUnshare = spawnSync("unshare", ["--net", "--pid", "--fork", "true"]).status === 0;

  test("whose lock holds against another container's process, and dies with it", async () => {
    const cwd = folderWith({ "t.json": JSON.stringify(addTask()), "s.jsonl": jsonl([sleeper(200)]) });
    const first = start(["check", "t.json", "s.jsonl", "--timeout", "250", "--out", "out"], { cwd });
    await until(() => first.stderr().includes("Run "));

    const apart = canUnshare ? ["unshare", "--net", "--pid", "--fork"] : [];
    const second = await startProgram("env", [...apart, process.execPath, MAIN, "resume", "out"], { cwd }).ended;
    expect([second.status, second.stderr]).toEqual([2, expect.stringContaining("being written by another")]);
    expect(await isLocked(join(cwd, "out"))).toBe(true);

    process.kill(first.pid, "SIGKILL");
    await first.ended;
    expect(await isLocked(join(cwd, "out"))).toBe(false);
    await (await lockFolder(join(cwd, "out"))).release();
  });

  test("however many try at once, and whoever asks meanwhile", async () => {
    const dir = folderWith({ ".lock": "\0" });
    const asking = Array.from({ length: 8 }, () => isLocked(dir));
    const tries = await Promise.allSettled(Array.from({ length: 8 }, () => lockFolder(dir)));
    const locks = tries.flatMap((tried) => (tried.status === "fulfilled" ? [tried.value] : []));

    await Promise.all([...asking, ...locks.map((lock) => lock.release())]);
    expect(locks).toHaveLength(1);
  });

  test("who stops if somebody else writes all the same", async () => {
    const out = folderWith();
    const onEvent = ({ type }: RunEvent) => type === "started" && appendFileSync(join(out, "events.jsonl"), "{}\n");

    await expect(runWith([draft(RIGHT)], { out, onEvent })).rejects.toThrow("Another process has written");
  });
});
