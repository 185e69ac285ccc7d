import { readdirSync } from "node:fs";
import { request } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, test } from "vitest";
import { tillgreen, until } from "../support/cli.js";
import { server, sleeper } from "../support/cluster.js";
import { containersOf } from "../support/docker.js";
import { folderWith } from "../support/files.js";
import { addTask } from "../support/tasks.js";

const TILLGREEN_TOKEN = "canary-token";

/** fetch lets nobody choose these headers. */
function statusWith(url: string, headers: Record<string, string>) {
  return new Promise((resolve, reject) => {
    request(`${url}/v1/runs`, { headers }, (response) => resolve(response.resume().statusCode))
      .on("error", reject)
      .end();
  });
}

test.each(["0.0.0.0", "::", "192.0.2.1", "example.test"])("it does not listen on %s without a token", async (host) => {
  expect(
    await tillgreen(["serve", "--host", host], { cwd: folderWith(), env: { TILLGREEN_TOKEN: " " } }),
  ).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("Set TILLGREEN_TOKEN"),
  });
});

test("with a token, every route but two needs it, and no log has it", async () => {
  const api = await server([], { TILLGREEN_TOKEN });
  const { paths } = (await api.get("/openapi.json")).body;
  const open: string[] = [];

  for (const [path, methods] of Object.entries<object>(paths)) {
    for (const method of Object.keys(methods)) {
      const { status } = await api.ask(method.toUpperCase(), `${path}?token=${TILLGREEN_TOKEN}`, undefined, {
        authorization: "Bearer canary",
      });
      if (status !== 401) open.push(path);
    }
  }

  expect([Object.keys(paths).length, open]).toEqual([18, ["/healthz", "/openapi.json"]]);
  expect((await api.get("/v1/runs")).status).toBe(200);
  expect(api.stderr()).not.toContain("canary");
});

test("a web page cannot drive it", async () => {
  const api = await server(["--allow-host", "proxy.test"]);
  const { host, port } = new URL(api.url);

  const cases: [Record<string, string>, number][] = [
    [{ host: `localhost:${port}` }, 200],
    [{ host: "proxy.test", origin: "https://proxy.test" }, 200],
    [{ origin: `http://${host}` }, 200],
    [{ host: `evil.test:${port}` }, 403],
    [{ host: "localhost.evil.test", origin: "http://localhost.evil.test" }, 403],
    [{ origin: "https://evil.test" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
    [{ "sec-fetch-site": "cross-site", "sec-fetch-dest": "script" }, 403],
  ];

  for (const [headers, status] of cases)
    expect([headers, await statusWith(api.url, headers)]).toEqual([headers, status]);
  expect((await api.post("/v1/exec", { code: "" }, { "content-type": "text/plain" })).status).toBe(415);
});

test("no request can name a file, a URL or a command of the server's", async () => {
  const cwd = folderWith({ "secret.py": "add  # canary", "tests/a": "canary", "task.json": JSON.stringify(addTask()) });
  const api = await server([], {}, cwd);
  const tasks = [addTask()];

  const cases: [string, unknown, string][] = [
    ["runs", { tasks: ["task.json"] }, "tasks.0: must be a mapping"],
    ["runs", { tasks: [addTask({ tests: { code_file: "secret.py" } })] }, "tasks[0]: tests.code_file: names a file"],
    ["check", { task: addTask({ holdout: { command: "cat a", files: "tests" } }), solution: "" }, "names a folder"],
    ["exec", { code: "", files: ["secret.py"] }, "files: must be a mapping"],
    ["exec", { code: "", files: { "../a": "" } }, "files: "],
    ["exec", { code: "", image: "mine" }, "--allow-image"],
    ["exec", { code: "", memory: "64g" }, "--max-memory"],
    ["runs", { tasks, samples: "secret.py" }, "samples: must be a number"],
    ["runs", { tasks, replay: "secret.py" }, "replay: must be a list"],
    ["runs", { tasks, max_attempts: 0 }, "max_attempts: must be a whole number"],
    ["runs", { tasks, samples: [sleeper(0)], model: "m" }, "model: ready-made samples"],
    ["exec", { code: "", packages: [`a${">1 ".repeat(60)}?`] }, "must be the name of a package"],
    ["runs", "{", "not valid JSON"],
    ...["holdout", "out", "save", "env", "base_url", "redis", "on_host", "agent", "runtime"].map(
      (key): [string, unknown, string] => ["runs", { tasks, [key]: "x" }, `${key}: unknown key`],
    ),
  ];

  for (const [route, body, message] of cases) {
    expect(await api.post(`/v1/${route}`, body)).toMatchObject({
      status: 400,
      body: { error: { message: expect.stringContaining(message) } },
    });
  }

  expect((await api.get("/v1/runs/..%2F..%2Ftests")).status).toBe(404);
  expect(readdirSync(join(cwd, ".tillgreen/runs"))).toEqual([]);
});

test("bodies, the backlog and waiting requests are bounded", async () => {
  const api = await server(["--max-body", "4k", "--max-backlog", "3", "--max-waiting", "1"]);
  const submit = (length: number) =>
    api.post("/v1/runs", { tasks: [addTask()], timeout: 250, samples: Array.from({ length }, () => sleeper(200)) });

  const large = JSON.stringify({ code: "#".repeat(5000) });
  const chunked = { method: "POST", body: new Blob([large]).stream(), duplex: "half" } as const;
  expect([(await api.post("/v1/exec", large)).status, (await fetch(`${api.url}/v1/exec`, chunked)).status]).toEqual([
    413, 413,
  ]);

  expect((await submit(4)).status).toBe(413);
  const { id } = (await submit(1)).body;
  const refused = await submit(3);
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);

  await api.ask("DELETE", `/v1/runs/${id}`);
  await until(async () => (await containersOf(api.pid)).length === 0);

  const waiting = api.post("/v1/exec", { code: sleeper(2).solution });
  await until(async () => (await containersOf(api.pid)).length > 0);

  expect((await submit(3)).status).toBe(429);
  expect([(await waiting).status, (await submit(3)).status]).toEqual([200, 201]);
});

test("a body may come in chunks, with a byte order mark or not at all, and a wrong method is named", async () => {
  const api = await server();
  const body = new Blob(['\ufeff{"code": "print(\'é\')"}']).stream();
  const chunked = await fetch(`${api.url}/v1/exec`, {
    method: "POST",
    body,
    duplex: "half",
    headers: { "content-type": "application/json" },
  });
  expect(await chunked.json()).toMatchObject({ stdout: "é\n" });

  // fetch would send a Content-Length of 0.
  const bare = connect(Number(new URL(api.url).port), "127.0.0.1");
  bare.write("POST /v1/exec HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n");
  expect(await text(bare)).toMatch(/^HTTP.1.1 400[^]*code: is missing/);

  const wrong = await api.get("/v1/exec");
  expect([wrong.status, wrong.headers.get("allow")]).toEqual([405, "POST"]);
});
