import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { connect, type AddressInfo } from "node:net";
import { join } from "node:path";
import { createServer } from "node:tls";
import { expect, onTestFinished, test } from "vitest";
import { proxyFor } from "../../src/host/proxy.js";
import { asSeenFromContainer } from "../../src/worker/container-host.js";
import { runWithChat, says } from "../support/chat-server.js";
import { tillgreen } from "../support/cli.js";
import { folderWith, read } from "../support/files.js";
import { answer, DUMMY_KEY, judgement, messagesServer } from "../support/messages-server.js";
import { proxyTo } from "../support/proxy.js";
import { proseTask } from "../support/tasks.js";

const HOST = "models.test";

/** A TLS front for a server on loopback, with a certificate of its own for HOST. */
async function secured(url: string) {
  const dir = folderWith();
  const subject = ["-subj", `/CN=${HOST}`, "-addext", `subjectAltName=DNS:${HOST}`];
  const kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes"];
  execFileSync("openssl", ["req", "-x509", ...kind, "-keyout", "key", "-out", "cert", ...subject], {
    cwd: dir,
    stdio: "pipe",
  });

  const server = createServer({ key: read(dir, "key"), cert: read(dir, "cert") }, (socket) => {
    const inner = connect(Number(new URL(url).port), "127.0.0.1").on("error", () => socket.destroy());
    socket
      .on("error", () => {})
      .pipe(inner)
      .pipe(socket);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());

  return { url: `https://127.0.0.1:${(server.address() as AddressInfo).port}`, authority: join(dir, "cert") };
}

test("a model is reached through HTTPS_PROXY, whose password is neither shown nor stored", async () => {
  const front = await secured((await messagesServer([answer("Through"), judgement(5)])).url);
  const proxy = await proxyTo(front.url);
  const cwd = folderWith({ "task.json": JSON.stringify(proseTask()) });

  const runBy = (HTTPS_PROXY: string, out: string) =>
    tillgreen(["run", "task.json", "--out", out], {
      cwd,
      env: {
        ANTHROPIC_API_KEY: DUMMY_KEY,
        ANTHROPIC_BASE_URL: `https://${HOST}`,
        NODE_EXTRA_CA_CERTS: front.authority,
        HTTPS_PROXY,
      },
    });

  expect(await runBy(proxy.url, "right")).toMatchObject({ status: 0, stdout: "Through\n" });
  expect(proxy.asked).toContain(`${HOST}:443`);

  const { stderr } = await runBy(`http://me:canary@${proxy.host}`, "wrong");
  expect(stderr).toMatch(/refused by the proxy.*407.*HTTPS_PROXY/);
  expect(stderr + read(cwd, "wrong", "events.jsonl")).not.toContain("canary");
});

test("a server on loopback is reached without it", async () => {
  const proxy = await proxyTo("http://127.0.0.1:9");
  const script = [says({ answer: "a" }), says({ findings: [], score: 5, is_acceptable: true, feedback: "" })];

  expect((await runWithChat(script, { env: { HTTP_PROXY: proxy.url } }, proseTask())).row.outcome).toBe("solved");
  expect(proxy.asked).toEqual([]);
});

test.each<[string, Record<string, string>, string | undefined]>([
  ["https://a.test", { HTTPS_PROXY: " 127.0.0.1:3128 " }, "127.0.0.1:3128"],
  ["https://a.test", { HTTPS_PROXY: "upper:1", https_proxy: "lower:1" }, "lower:1"],
  ["https://a.test", { HTTP_PROXY: "p:1" }, undefined],
  ["https://a.test", { ALL_PROXY: "http://p:1", HTTPS_PROXY: "" }, "p:1"],
  ["https://b.a.test", { HTTPS_PROXY: "p:1", NO_PROXY: "x.test, A.test" }, undefined],
  ["https://a.test", { HTTPS_PROXY: "p:1", no_proxy: ".a.test" }, undefined],
  ["https://ba.test", { HTTPS_PROXY: "p:1", NO_PROXY: "a.test,10.0.0.0/8," }, "p:1"],
  ["https://a.test", { HTTPS_PROXY: "p:1", NO_PROXY: "a.test:8443" }, "p:1"],
  ["https://a.test", { HTTPS_PROXY: "socks5://p:1", NO_PROXY: "*" }, undefined],
  ["http://10.1.2.3:11434", { HTTP_PROXY: "p:1", NO_PROXY: "::1/128,10.0.0.0/8" }, undefined],
  ["http://localhost:11434", { HTTP_PROXY: "p:1" }, undefined],
])("%s with %j goes through %s", (url, env, host) => {
  expect(proxyFor(new URL(url), env)?.url.host).toBe(host);
});

test("a proxy that cannot be used is refused without being quoted", () => {
  expect(() => proxyFor(new URL("https://a.test"), { ALL_PROXY: "socks5://me:canary@p:1" })).toThrow(
    /^ALL_PROXY must name an HTTP proxy(?!.*canary)/,
  );
});

test("in a container, an address of the host's loopback is given the host's name", () => {
  const env = {
    TILLGREEN_HOST_NAME: "outside",
    OLLAMA_HOST: "0.0.0.0",
    OPENAI_BASE_URL: "http://localhost:8080/v1",
    ANTHROPIC_BASE_URL: "https://gateway.test",
    https_proxy: "http://me:pw@127.0.0.1:3128",
    NO_PROXY: "a.test",
  };

  expect(asSeenFromContainer(env)).toEqual({
    ...env,
    OLLAMA_HOST: "outside",
    OPENAI_BASE_URL: "http://outside:8080/v1",
    https_proxy: "http://me:pw@outside:3128",
    no_proxy: "outside,a.test",
  });
});
