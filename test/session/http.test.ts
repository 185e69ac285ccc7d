import { expect, test } from "vitest";
import { until } from "../support/cli.js";
import { eventsInStream, server, sharedRedis, worker } from "../support/cluster.js";
import { containersOf } from "../support/docker.js";

type Api = Awaited<ReturnType<typeof server>>;

async function open(api: Api, options = {}) {
  const { status, body } = await api.post("/v1/sessions", options);
  expect({ status, body }).toMatchObject({ status: 201 });

  return `/v1/sessions/${body.id}`;
}

test("a session's commands, files, stream and end", async () => {
  const api = await server(["--max-sessions", "1"]);
  const at = await open(api);
  const bytes = Uint8Array.from({ length: 256 }, (_, index) => index);

  expect((await fetch(`${api.url}${at}/files/in/a%20b.bin`, { method: "PUT", body: bytes })).status).toBe(204);
  await api.post(`${at}/exec`, { code: "data = open('in/a b.bin', 'rb').read()" });
  expect((await api.post(`${at}/exec`, { code: "len(data)" })).body).toMatchObject({ value: "256", exit_code: 0 });
  await api.post(`${at}/exec`, { code: "cp in/* page.html; ln -s /etc/passwd link", language: "bash" });

  const page = await api.send("GET", `${at}/files/page.html`);
  expect([page.headers.get("content-type"), new Uint8Array(await page.arrayBuffer())]).toEqual([
    "application/octet-stream",
    bytes,
  ]);

  const accept = { accept: "text/event-stream" };
  const { text } = await api.post(
    `${at}/exec`,
    { code: "import os; os.write(1, b'\\xc3'); os.write(1, b'\\xa9'); 1 / 0" },
    accept,
  );
  const events = eventsInStream(text);
  expect(events.flatMap(({ event, data }) => (event === "stdout" ? data.text : [])).join("")).toBe("é");
  expect(events.at(-1)).toMatchObject({ event: "result", data: { exit_code: 1 } });

  const statuses = [
    await api.get(`${at}/files/link`),
    await api.get(`${at}/files/..%2Fetc%2Fpasswd`),
    await api.get(`${at}/files/none`),
    await api.post("/v1/sessions", {}),
    await api.post("/v1/sessions", { image: "other" }),
    await api.post("/v1/sessions/none/exec", { code: "1" }),
    await api.ask("DELETE", at),
    await api.post(`${at}/exec`, { code: "1" }, accept),
  ];
  expect(statuses.map(({ status }) => status)).toEqual([400, 400, 404, 429, 400, 404, 204, 410]);
  await open(api);
});

test("exec takes and returns bytes", async () => {
  const api = await server();
  const { body } = await api.post("/v1/exec", {
    code: "cat in - | tee out",
    language: "bash",
    files: { in: { base64: "/wA=" } },
    stdin: { base64: "gA==" },
    return_files: ["*"],
  });

  expect(body).toMatchObject({ stdout_base64: "/wCA" });
  expect(body.files).toEqual({ out: "/wCA" });
});

test("on a shared queue a session stays with its worker, whichever server is asked, and its loss is 410", async () => {
  const { url } = await sharedRedis();
  const flags = ["--max-sessions", "1"];
  const [doomed, spared, one, two] = await Promise.all([
    worker(url, "check", flags),
    worker(url, "check", flags),
    server(["--redis", url]),
    server(["--redis", url]),
  ]);
  await until(async () => (await one.post("/v1/exec", { code: "" })).status === 200);
  const sessions = [await open(one), await open(one)];

  for (const [index, at] of sessions.entries()) await one.post(`${at}/exec`, { code: `n = ${index}` });
  const ask = () => Promise.all(sessions.map((at) => two.post(`${at}/exec`, { code: "n" })));
  expect((await ask()).map(({ body }) => body.value)).toEqual(["0", "1"]);

  doomed.signal("SIGKILL");
  const answers = (await ask()).toSorted((a, b) => a.status - b.status);
  expect(answers).toMatchObject([
    { status: 200 },
    { status: 410, body: { error: { message: expect.stringContaining("its worker was lost") } } },
  ]);

  // The server that opened it is its owner.
  one.signal("SIGKILL");
  await until(async () => (await ask()).every(({ status }) => status === 410));
  spared.signal("SIGTERM");
  await spared.ended;
  await until(async () => (await containersOf(doomed.pid)).length + (await containersOf(spared.pid)).length === 0);
});
