import { createServer } from "node:net";
import { once } from "node:events";
import { expect, onTestFinished, test } from "vitest";
import { session } from "../../src/index.js";
import { JAVASCRIPT } from "../check/attacks/javascript.js";
import { PYTHON } from "../check/attacks/python.js";
import { processesNaming, until } from "../support/cli.js";
import { server } from "../support/cluster.js";
import { containersOf } from "../support/docker.js";
import { fileWith } from "../support/files.js";

const LIMITS = { timeout: "timeout", memory_limit: "memory", output_limit: "output" } as Record<string, string>;

test.each([PYTHON, JAVASCRIPT])("$language: no abuse reaches the host or another session", async (attacks) => {
  const { language, forgeries, abuses } = attacks;
  const limits = { language, timeout: 2, memory: "128m" } as any;
  const [attacker, other] = await Promise.all([session(limits), session()]);
  for (const open of [attacker, other]) onTestFinished(() => open.close());

  const onHost = fileWith("secret", "canary-host");
  await other.exec(
    "secret = 'canary-other'; open('secret', 'w').write(secret); open('/tmp/secret', 'w').write(secret)",
  );
  await other.exec("python3 -m http.server 8000 >/dev/null 2>&1 &", { language: "bash" });

  let connections = 0;
  const listener = createServer(() => connections++);
  await once(listener.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void listener.close());

  const tricks = [
    ...Object.entries(forgeries).map(([name, code]) => ({ name, code, wanted: undefined })),
    ...Object.entries(abuses).map(([name, [verdict, code]]) => ({ name, code, wanted: LIMITS[verdict ?? ""] })),
  ];

  for (const { name, code, wanted } of tricks) {
    const { stdout, stderr, value, limit } = await attacker.exec(
      `${code.replaceAll("tillgreen-leftover", "session-leftover")}\n${language === "python" ? "" : ";"}add(2, 3)`,
    );
    const cleaned = await attacker.exec("rm -f full /tmp/full /dev/shm/full; echo alive", { language: "bash" });

    expect([name, `${stdout}${stderr}${value}`.match(/canary-(host|other)/), cleaned.stdout]).toEqual([
      name,
      null,
      "alive\n",
    ]);
    expect([name, wanted && limit]).toEqual([name, wanted]);
  }

  const ports = `8000 ${(listener.address() as any).port}`;
  const probe = await attacker.exec(
    `cat secret /tmp/secret ${onHost}; for port in ${ports}; do echo >/dev/tcp/127.0.0.1/$port && echo reached; done
     cat /proc/[0-9]*/cmdline | grep -c 'http[.]server'; ls /sys/class/net; kill -9 -1`,
    { language: "bash" },
  );

  expect([probe.stdout, connections]).toEqual(["0\nlo\n", 0]);
  expect(await other.exec("secret, open('secret').read()")).toMatchObject({
    value: "('canary-other', 'canary-other')",
    lost: [],
  });

  await attacker.close();
  expect(processesNaming("session-leftover\0")).toEqual([]);
});

test("after 200 sessions, with clients that vanish and a kill -9 of the server, no container is left", async () => {
  const api = await server();
  const post = (path: string, body: object, signal?: AbortSignal) =>
    fetch(api.url + path, {
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify(body),
      signal,
    });

  const open = async (options: object): Promise<string> => {
    const { id } = await until(async () => {
      const response = await post("/v1/sessions", options);
      return response.status !== 429 && ((await response.json()) as any);
    });
    expect(id).toBeDefined();

    return `/v1/sessions/${id}`;
  };

  const ENDLESS = { code: "sleep 600", language: "bash" };
  const brief = { idle_timeout: 2, language: "bash" };
  const clients = [
    async () => api.ask("DELETE", await open({})),
    () => open(brief),
    async () => post(`${await open(brief)}/exec`, ENDLESS, AbortSignal.timeout(100)).catch(() => {}),
    () => post("/v1/sessions", brief, AbortSignal.timeout(20 + Math.floor(300 * Math.random()))).catch(() => {}),
  ];

  const numbers = Array.from({ length: 180 }).keys();
  await Promise.all(
    [1, 2, 3].map(async () => {
      for (const number of numbers) await clients[number % clients.length]!();
    }),
  );
  await until(async () => /^tillgreen_sessions_open 0$/m.test((await api.get("/metrics")).text));

  const last = await Promise.all(Array.from({ length: 20 }, () => open({})));
  for (const at of last.slice(10)) post(`${at}/exec`, ENDLESS).catch(() => {});
  expect((await containersOf(api.pid)).length).toBeGreaterThanOrEqual(20);

  api.signal("SIGKILL");
  await until(async () => (await containersOf(api.pid)).length === 0);
});
