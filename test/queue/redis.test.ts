// Redis as people have it: too old, managed by somebody else, or full.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { connect, createServer, type AddressInfo } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { cancel, check, resume, run } from "../../src/index.js";
import { findRedisServer } from "../../src/queue/redis/private.js";
import { tillgreen, until } from "../support/cli.js";
import { PASSWORD, sharedRedis, sleeper, worker } from "../support/cluster.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { answer, judgement, messagesServer } from "../support/messages-server.js";
import { addTask, proseTask } from "../support/tasks.js";

const samplesOf = (length: number, padding = 0) =>
  Array.from({ length }, () => ({ task_id: "add", solution: `${sleeper(0).solution}# ${"x".repeat(padding)}\n` }));

test("one on PATH that is too old is passed over, for a later one or the container", async () => {
  const dir = folderWith({ "redis-server": "#!/bin/sh\necho Redis server v=6.0.16 sha=00000000:0\n" });
  chmodSync(join(dir, "redis-server"), 0o755);

  expect(findRedisServer({ PATH: `${dir}:${process.env.PATH}` })).toBe(findRedisServer(process.env));

  const summary = await check(addTask(), samplesOf(1), { out: folderWith(), env: { ...process.env, PATH: dir } });
  expect(summary.outcomes.solved).toBe(1);
});

describe("a managed one", () => {
  test("serves a user who may not ask for INFO", async () => {
    const redis = await sharedRedis();
    await redis.client.acl("SETUSER", "app", "on", `>${PASSWORD}`, "~tillgreen:*", "+@all", "-@dangerous");
    const url = redis.url.replace("//", "//app");

    await worker(url, "check");
    const cwd = folderWith({ "t.json": JSON.stringify(addTask()), "s.jsonl": jsonl(samplesOf(2)) });
    const { status, stdout, stderr } = await tillgreen(["check", "t.json", "s.jsonl", "--json", "--redis", url], {
      cwd,
    });

    expect([status, JSON.parse(stdout).outcomes.solved]).toEqual([0, 2]);
    expect(stderr).not.toContain("INFO");
  });

  test("is followed to its new primary, while the old one still answers as a replica", async () => {
    const [first, second] = [
      await sharedRedis("--masterauth", PASSWORD, "--repl-diskless-sync-delay", "0"),
      await sharedRedis("--masterauth", PASSWORD),
    ];
    const [firstPort, secondPort] = [first, second].map(({ url }) => Number(new URL(url).port));
    await second.client.replicaof("127.0.0.1", firstPort!);
    await until(async () => (await second.client.info("replication")).includes("master_link_status:up"));

    await expect(check(addTask(), samplesOf(1), { out: folderWith(), redis: second.url })).rejects.toThrow(
      "is a replica",
    );

    // It stands for the service's host name, which leads new connections to whichever is the primary.
    let primary = firstPort!;
    const name = createServer((socket) => {
      const inner = connect(primary, "127.0.0.1").on("error", () => socket.destroy());
      socket
        .on("error", () => inner.destroy())
        .pipe(inner)
        .pipe(socket);
    });
    await once(name.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void name.close());

    const url = first.url.replace(/\d+$/, String((name.address() as AddressInfo).port));
    await worker(url, "check");

    let ended = 0;
    const onEvent = ({ type }: { type: string }) => (ended += Number(type === "ended"));
    const running = check(addTask(), samplesOf(20), { out: folderWith(), redis: url, onEvent });
    await until(() => ended > 2);

    primary = secondPort!;
    await first.client.call("FAILOVER");
    expect((await running).outcomes.solved).toBe(20);
    expect(await first.client.info("replication")).toContain("role:slave");
  });
});

describe("a full one", () => {
  async function filledByADetachedRun() {
    const redis = await sharedRedis();
    const { dir, run: id } = await check(addTask(), samplesOf(30, 100_000), {
      out: folderWith(),
      redis: redis.url,
      detach: true,
      containers: "reused",
    });
    const used = Number(/used_memory:(\d+)/.exec(await redis.client.info("memory"))![1]);

    await redis.client.config("SET", "maxmemory", used - 500_000);
    await expect(redis.client.set("a", "b")).rejects.toThrow("OOM");
    return { redis, dir, id };
  }

  test("is collected, and the run goes on from its folder", async () => {
    const { redis, dir, id } = await filledByADetachedRun();

    // The run waits for this, or it could fill Redis again before there is room.
    const makeRoom = () =>
      execFileSync("redis-cli", [
        "--no-auth-warning",
        "-p",
        new URL(redis.url).port,
        "-a",
        PASSWORD,
        "config",
        "set",
        "maxmemory",
        "0",
      ]);
    const resuming = resume(dir, {
      redis: redis.url,
      onEvent: (event) => event.type === "started" && event.epoch === 2 && makeRoom(),
    });

    await until(() => rowsOf(dir, "events.jsonl").some(({ epoch }) => epoch === 2));
    await worker(redis.url, "check");

    expect([(await resuming).outcomes.solved, await redis.keysOf(id)]).toEqual([30, []]);
  });

  test("is cancelled, with its folder or without", async () => {
    const [here, away] = [await filledByADetachedRun(), await filledByADetachedRun()];

    expect((await cancel(here.dir, { redis: here.redis.url })).summary?.stopped).toBe("It was cancelled.");
    await cancel(away.id, { redis: away.redis.url, discard: true });

    expect([await here.redis.keysOf(here.id), await away.redis.keysOf(away.id)]).toEqual([
      [],
      [expect.stringMatching(/discarded$/)],
    ]);
  });

  test("is not left with a run that does not fit", async () => {
    const redis = await sharedRedis("--maxmemory", "4mb");
    const summary = await check(addTask(), samplesOf(1500, 10_000), {
      out: folderWith(),
      redis: redis.url,
      detach: true,
    });

    expect(summary.stopped).toMatch(/^Redis is full.*Without --detach/);
    expect(await redis.keysOf(summary.run)).toEqual([]);
  });

  test("still takes a reply that was paid for, and its worker waits for room", async () => {
    const redis = await sharedRedis();
    const { env, requests } = await messagesServer(({ role }) => (response) => {
      if (role === "judge") judgement(5)(response);
      else void redis.client.config("SET", "maxmemory", 1).then(() => answer("a")(response));
    });

    const { dir } = await run(proseTask(), { out: folderWith(), redis: redis.url, detach: true });
    const { stderr } = await worker(redis.url, "model", [], env);
    await until(() => stderr().includes("Redis is full"));

    await redis.client.config("SET", "maxmemory", 0);
    expect([(await resume(dir, { redis: redis.url })).status, requests.length]).toEqual(["green", 2]);
  });
});
