import { expect, test } from "vitest";
import { recipeFor } from "../../src/sandbox/docker/images/images.js";
import { MAIN, startProgram, until } from "../support/cli.js";
import { secondEngine } from "../support/engine.js";
import { PYTHON, repositoryWith } from "../support/repos.js";

test("on an engine with a bridge, an installer reaches a proxy on the host's loopback", async () => {
  const own = await secondEngine([recipeFor("python").tag, recipeFor("supervisor").tag], { hasBridge: true });
  const cwd = repositoryWith({
    ...PYTHON.files,
    "get.sh": `/usr/bin/python3 -c 'import urllib.request as r; r.urlopen("http://index.test/a")'`,
  });
  const env = { DOCKER_HOST: `unix://${own.socket}`, HTTP_PROXY: "127.0.0.1:3128", http_proxy: undefined };
  const nodeOnItsHost = (...args: string[]) =>
    startProgram("nsenter", [`--net=/proc/${own.pid()}/ns/net`, process.execPath, ...args], { cwd, env });

  const logging = `require("http").createServer(({ url }, reply) => reply.end(console.error(url)))`;
  const proxy = nodeOnItsHost("-e", `${logging}.listen(3128, "127.0.0.1", () => console.error("ready"))`);
  await until(() => proxy.stderr().includes("ready"));

  const { stderr } = await nodeOnItsHost(
    MAIN,
    "fix",
    "--setup",
    ". ./get.sh",
    "--image",
    recipeFor("python").tag,
    "--max-attempts",
    "1",
    "--",
    "true",
  ).ended;

  expect([proxy.stderr(), stderr]).toEqual([
    expect.stringContaining("http://index.test/a"),
    expect.stringMatching(/green/i),
  ]);
});
