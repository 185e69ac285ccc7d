import { once } from "node:events";
import { createServer, type AddressInfo } from "node:net";
import { Redis } from "ioredis";
import { onTestFinished } from "vitest";
import { start, startProgram, until } from "./cli.js";
import { folderWith } from "./files.js";

export const PASSWORD = "canary-redis-password";

export async function freePort(): Promise<number> {
  const probe = createServer();
  await once(probe.listen(0, "127.0.0.1"), "listening");

  const { port } = probe.address() as AddressInfo;
  await new Promise((resolve) => probe.close(resolve));
  return port;
}

/** A Redis as in docker-compose.yml, on loopback. */
export async function sharedRedis(...more: string[]) {
  const [port, cwd] = [await freePort(), folderWith()];
  const args = [
    "--bind",
    "127.0.0.1",
    "--port",
    String(port),
    "--requirepass",
    PASSWORD,
    "--appendonly",
    "yes",
    ...more,
  ];
  const url = `redis://:${PASSWORD}@127.0.0.1:${port}`;

  const launch = () => startProgram("redis-server", args, { cwd });
  let redis = launch();

  const client = new Redis(url, { maxRetriesPerRequest: null, retryStrategy: () => 20 }).on("error", () => {});
  onTestFinished(() => client.disconnect());
  await client.ping();

  return {
    url,
    client,
    keysOf: (run: string) => client.keys(`*${run}*`),

    signal: (name: NodeJS.Signals) => process.kill(redis.pid, name),

    async kill() {
      process.kill(redis.pid, "SIGKILL");
      await redis.ended;
    },

    async restart() {
      redis = launch();
      await client.ping();
    },
  };
}

type Env = Record<string, string | undefined>;

/** Starts a worker or a server, and waits until it has logged that it is ready. */
async function service(args: string[], ready: string, cwd: string, env: Env) {
  const started = start(args, { cwd, env });
  let hasEnded = false;
  void started.ended.then(() => (hasEnded = true));

  const logs = () =>
    started
      .stderr()
      .split("\n")
      .slice(0, -1)
      .map((line) => JSON.parse(line));

  await until(() => hasEnded || started.stderr().includes(`"msg":"${ready}"}\n`));
  if (hasEnded) throw new Error(started.stderr());

  return { ...started, logs, signal: (name: NodeJS.Signals) => process.kill(started.pid, name) };
}

export async function worker(url: string, role: string, flags: string[] = [], env: Env = {}) {
  const started = await service(["worker", "--role", role, ...flags], "joined", folderWith(), {
    ...env,
    TILLGREEN_REDIS_URL: url,
  });

  return { ...started, name: started.logs()[0].worker as string };
}

export async function server(flags: string[] = [], env: Env = {}, cwd = folderWith()) {
  const started = await service(["serve", "--port", "0", ...flags], "listening", cwd, env);
  const url: string = started
    .logs()
    .find(({ msg }) => msg === "listening")
    .url.replace("0.0.0.0", "127.0.0.1");
  const authorization = env.TILLGREEN_TOKEN && { authorization: `Bearer ${env.TILLGREEN_TOKEN}` };

  const send = (method: string, path: string, body?: unknown, headers: object = {}) =>
    fetch(url + path, {
      method,
      headers: { "content-type": "application/json", ...authorization, ...headers },
      ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    });

  const ask = async (...request: Parameters<typeof send>) => {
    const response = await send(...request);
    const text = await response.text();

    return {
      status: response.status,
      headers: response.headers,
      text,
      body: text.startsWith("{") ? JSON.parse(text) : text,
    };
  };

  return {
    ...started,
    url,
    cwd,
    ask,
    send,
    get: (path: string, headers?: object) => ask("GET", path, undefined, headers),
    post: (path: string, body?: unknown, headers?: object) => ask("POST", path, body, headers),
    events: async (id: string, headers?: object) =>
      eventsInStream((await ask("GET", `/v1/runs/${id}/events`, undefined, headers)).text),
  };
}

export function eventsInStream(text: string): { id?: string; event: string; data: any }[] {
  return text
    .split("\n\n")
    .map((block) =>
      Object.fromEntries(Array.from(block.matchAll(/^(\w+): (.*)/gm), ([, name, value]) => [name, value])),
    )
    .filter(({ data }) => data)
    .map((fields) => ({ ...fields, data: JSON.parse(fields.data) }));
}

/** A candidate for the task `add` that takes this long. */
export function sleeper(seconds: number, task_id = "add") {
  return { task_id, solution: `import time\ntime.sleep(${seconds})\ndef add(a, b):\n    return a + b\n` };
}
