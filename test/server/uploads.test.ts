import { once } from "node:events";
import { connect } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { until } from "../support/cli.js";
import { server } from "../support/cluster.js";

/** Begins a request whose body never ends. */
function upload(url: string, bytes: number) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => {});
  onTestFinished(() => void socket.destroy());

  const head = `POST /v1/exec HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: ${bytes + 1}`;
  socket.write(`${head}\r\n\r\n${" ".repeat(bytes)}`);
  return socket;
}

test("stalled uploads keep nobody waiting, and are ended", async () => {
  const api = await server(["--max-waiting", "2"]);
  const answers = Array.from({ length: 10 }, () => once(upload(api.url, 10), "data"));

  expect((await api.post("/v1/exec", { code: "print(1)" })).body).toMatchObject({ stdout: "1\n" });
  for (const [answer] of await Promise.all(answers)) expect(String(answer)).toMatch(/^HTTP.1.1 408/);
});

test("the bytes of all bodies are bounded, and a client that hangs up frees its own and is no bug", async () => {
  const api = await server(["--max-body", "1k"]);
  const sockets = Array.from({ length: 16 }, () => upload(api.url, 1000));
  const post = async () => (await api.post("/v1/exec", { unknown: "x".repeat(900) })).status;

  await until(async () => (await post()) === 429);

  for (const socket of sockets) socket.destroy();
  await until(async () => (await post()) === 400 && api.logs().some(({ status }) => status === 499));
  expect(api.logs().filter(({ msg, status }) => msg === "bug" || status === 500)).toEqual([]);
});
