// Runs docker-compose.yml as it is, on an engine of its own. That has no way out, so its images are built beforehand.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { ensureBase } from "../../src/sandbox/docker/images/base-image.js";
import { ensureBuilt, tagFor } from "../../src/sandbox/docker/images/build.js";
import { authorities, registrySettings } from "../../src/sandbox/docker/images/build-network.js";
import { aptInstall } from "../../src/sandbox/docker/images/derived-image.js";
import { recipeFor } from "../../src/sandbox/docker/images/images.js";
import { MAIN, startProgram } from "../support/cli.js";
import { eventsInStream, sleeper } from "../support/cluster.js";
import { engine, engineSocket } from "../support/docker.js";
import { secondEngine } from "../support/engine.js";
import { folderWith, jsonl, ROOT } from "../support/files.js";
import { addTask, addTasks, RIGHT, WRONG } from "../support/tasks.js";

const SECRETS = { REDIS_PASSWORD: "canary-password", TILLGREEN_TOKEN: "canary-token", ANTHROPIC_API_KEY: "canary-key" };
const SERVICES = ["server", "model-worker", "check-worker"];

async function outputOf(program: string, args: string[], env: object, cwd = ROOT) {
  return (await promisify(execFile)(program, args, { cwd, env: { ...process.env, ...env }, maxBuffer: Infinity }))
    .stdout;
}

/** Debian with Redis, and with what it takes to reach this host's npm registry. It stands in for both public images. */
async function baseImage() {
  const context = { engine, env: process.env, notify() {} };
  const dockerfile = [
    `FROM ${await ensureBase(context)}`,
    `RUN ${aptInstall("redis-server")}`,
    "COPY authorities.pem /",
    "ENV NODE_EXTRA_CA_CERTS=/authorities.pem",
    ...Object.entries(registrySettings(process.env)).map(([name, value]) => `ENV ${name}=${value}`),
  ];
  const files = [
    { path: "Dockerfile", content: dockerfile.join("\n") },
    { path: "authorities.pem", content: authorities(process.env) },
  ];
  const tag = tagFor("compose-base", files);

  await ensureBuilt(context, { name: "compose", tag, files, advice: "" });
  return tag;
}

test("the stack runs a batch on two check workers, and takes another through its published Redis", async () => {
  const base = await baseImage();
  const build = [
    "build",
    "--network=host",
    `--build-arg=BASE=${base}`,
    "--file=workers/Dockerfile",
    "--tag=tillgreen/stack",
    ".",
  ];
  await outputOf("docker", build, { DOCKER_HOST: `unix://${engineSocket}`, DOCKER_BUILDKIT: "0" });

  const own = await secondEngine([base, "tillgreen/stack", recipeFor("python").tag], { hasBridge: true });

  // Compose names the images that it would have built with _ in version 1, and with - later.
  for (const repo of SERVICES.flatMap((service) => [`stack_${service}`, `stack-${service}`])) {
    await own.engine.getImage("tillgreen/stack").tag({ repo });
  }

  const env = {
    ...SECRETS,
    ANTHROPIC_BASE_URL: "http://127.0.0.1:1",
    OLLAMA_HOST: "0.0.0.0",
    DOCKER_HOST: `unix://${own.socket}`,
    DOCKER_SOCKET: own.socket,
    REDIS_IMAGE: base,
    REDIS_BIND: "127.0.0.1:6379",
    COMPOSE_PROJECT_NAME: "stack",
  };
  const compose = (...args: string[]) => outputOf("docker-compose", ["-f", "docker-compose.yml", ...args], env);
  const inside = (args: string[], cwd?: string) =>
    outputOf("nsenter", [`--net=/proc/${own.pid()}/ns/net`, ...args], {}, cwd);

  const ask = (path: string, body?: object) =>
    inside([
      "curl",
      "--silent",
      "--fail-with-body",
      "--noproxy",
      "*",
      "--oauth2-bearer",
      SECRETS.TILLGREEN_TOKEN,
      ...(body ? ["--json", JSON.stringify(body)] : []),
      `http://127.0.0.1:8484${path}`,
    ]);

  const up = ["up", "--detach", "--no-build", "--scale", "check-worker=2"];
  onTestFinished(async () => {
    await compose("down", "--volumes", "--timeout", "20");
  }, 120_000);
  await compose(...up);

  const hasWorkers = async () => (await ask("/healthz").catch(() => "")).includes('{"check":2,"model":1}');
  await vi.waitUntil(hasWorkers, { timeout: 90_000, interval: 500 });

  const tasks = addTasks(20);
  const replay = tasks.map(({ id }) => ({ task_id: id, drafts: [WRONG, RIGHT] }));
  const { id } = JSON.parse(await ask("/v1/runs", { tasks, replay }));
  const checks = eventsInStream(await ask(`/v1/runs/${id}/events`)).filter(({ data }) => data.entry?.type === "check");

  expect(JSON.parse(await ask(`/v1/runs/${id}`)).summary).toMatchObject({
    status: "green",
    solved_by_attempt: [0, 20, 20, 20],
  });
  expect(new Set(checks.map(({ data }) => data.worker)).size).toBe(2);

  // OLLAMA_HOST is as it would be written for the host, where this stands in for Ollama.
  const said = { message: { content: JSON.stringify({ code: RIGHT, notes: "" }) }, done: true };
  const ollama = `require("http").createServer((_, reply) => reply.end(${JSON.stringify(JSON.stringify(said))})).listen(11434)`;
  startProgram("nsenter", [`--net=/proc/${own.pid()}/ns/net`, process.execPath, "-e", ollama], { cwd: ROOT });

  const local = JSON.parse(await ask("/v1/runs", { tasks: [addTask()], model: "ollama/m" })).id;
  await ask(`/v1/runs/${local}/events`);
  expect(JSON.parse(await ask(`/v1/runs/${local}`)).status).toBe("green");

  const containers = await own.engine.listContainers({ filters: { label: ["com.docker.compose.service"] } });
  const details = await Promise.all(containers.map(({ Id }) => own.engine.getContainer(Id).inspect()));
  const servicesWith = (text: string) =>
    details
      .filter((detail) =>
        JSON.stringify([detail.Config.Env, detail.Mounts, detail.HostConfig.PortBindings]).includes(text),
      )
      .map(({ Config }) => Config.Labels["com.docker.compose.service"]);

  expect(["canary-key", "docker.sock", "canary-token", "HostPort"].map(servicesWith)).toEqual([
    ["model-worker"],
    ["check-worker", "check-worker"],
    ["server"],
    ["server"],
  ]);
  expect(await compose("logs")).not.toContain("canary");

  const redis = (...args: string[]) => compose("exec", "-T", "redis", ...args);
  expect(await redis("redis-cli", "info")).toMatch(/maxmemory_policy:noeviction[^]*aof_enabled:1/);
  expect(await redis("env", "-u", "REDISCLI_AUTH", "redis-cli", "ping")).toContain("NOAUTH");
  expect((await redis("redis-cli", "keys", `*${id}*`)).trim()).toBe("");

  await compose("-f", "docker-compose.publish.yml", ...up);

  const cwd = folderWith({ "task.json": JSON.stringify(addTask()), "samples.jsonl": jsonl([sleeper(0)]) });
  const url = `redis://:${SECRETS.REDIS_PASSWORD}@${env.REDIS_BIND}`;
  const summary = await inside(
    [process.execPath, MAIN, "check", "task.json", "samples.jsonl", "--json", "--redis", url],
    cwd,
  );

  expect(JSON.parse(summary)).toMatchObject({
    dir: expect.stringContaining(join(cwd, ".tillgreen")),
    outcomes: { solved: 1 },
  });
});
