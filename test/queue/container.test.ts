import { expect, onTestFinished, test } from "vitest";
import { prepareRedis } from "../../src/queue/redis/private.js";
import { start, tillgreen, until } from "../support/cli.js";
import { sleeper } from "../support/cluster.js";
import { containersOf, engine } from "../support/docker.js";
import { folderWith, jsonl, rowsOf } from "../support/files.js";
import { addTask, RIGHT } from "../support/tasks.js";

const NO_REDIS = { PATH: "/nowhere" };
const startRedis = await prepareRedis({ ...process.env, ...NO_REDIS }, () => {});

async function redisOf(pid: number) {
  return (await containersOf(pid)).filter(({ Names }) => Names[0]!.includes("tillgreen-redis-"));
}

test("with none on PATH, Redis is in a container that has no network, no port and no mount", async () => {
  const server = await startRedis();
  const redis = server.connect();
  onTestFinished(() => server.stop());

  const value = Buffer.from(Array.from({ length: 3_000_000 }, (_, index) => index % 251));
  await redis.set("key", value);
  expect((await redis.getBuffer("key"))!.equals(value)).toBe(true);
  expect(await redis.config("GET", "port")).toEqual(["port", "0"]);

  const [container] = await redisOf(process.pid);
  expect(await engine.getContainer(container!.Id).inspect()).toMatchObject({
    Mounts: [],
    HostConfig: { NetworkMode: "none", PortBindings: null },
    Config: { User: "61003:61003" },
  });

  redis.disconnect();
  await server.stop();
  expect(await redisOf(process.pid)).toEqual([]);
});

test("it ends with a command that is killed, and resume finishes the run on another", async () => {
  const cwd = folderWith({
    "t.json": JSON.stringify(addTask()),
    "s.jsonl": jsonl([{ task_id: "add", solution: RIGHT }, sleeper(1.5)]),
  });
  const command = start(["check", "t.json", "s.jsonl", "--out", "out"], { cwd, env: NO_REDIS });

  await until(async () => (await containersOf(command.pid)).length > 1);
  expect(await redisOf(command.pid)).toHaveLength(1);

  process.kill(command.pid, "SIGKILL");
  await until(async () => (await redisOf(command.pid)).length === 0);

  const { status, pid } = await tillgreen(["resume", "out"], { cwd, env: NO_REDIS });
  expect(status).toBe(0);
  expect(rowsOf(cwd, "out/results.jsonl").map(({ outcome }) => outcome)).toEqual(["solved", "solved"]);
  expect(await containersOf(pid)).toEqual([]);
});

test("with no engine either, it says so", async () => {
  const env = { ...NO_REDIS, DOCKER_HOST: `unix://${folderWith()}/none.sock` };

  await expect(prepareRedis(env, () => {})).rejects.toThrow("No Docker engine answers at DOCKER_HOST");
});
