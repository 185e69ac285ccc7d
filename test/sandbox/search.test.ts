import { createHash } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { exec } from "../../src/index.js";
import { placesToLook } from "../../src/sandbox/docker/engine/places.js";
import { searchForEngine, warningAbout } from "../../src/sandbox/docker/engine/search.js";
import { tillgreen } from "../support/cli.js";
import { freePort } from "../support/cluster.js";
import { engineSocket } from "../support/docker.js";
import { engineProxy } from "../support/engine-proxy.js";
import { folderWith, read } from "../support/files.js";

/** A home folder as `docker context create` and `docker context use` leave it. */
function homeWith(name: string, host: string, more: (id: string) => Record<string, string> = () => ({})) {
  const id = createHash("sha256").update(name).digest("hex");

  return folderWith({
    ".docker/config.json": JSON.stringify({ auths: {}, currentContext: name }),
    [`.docker/contexts/meta/${id}/meta.json`]: JSON.stringify({ Name: name, Endpoints: { docker: { Host: host } } }),
    ...more(id),
  });
}

const addressesFor = (...given: Parameters<typeof placesToLook>) =>
  placesToLook(...given).map(({ address }) => address);

describe("where it looks", () => {
  test("only at DOCKER_HOST, if that is set", () => {
    const HOME = homeWith("desktop", "unix:///desktop.sock");

    expect(addressesFor({ HOME, DOCKER_HOST: "ssh://me@box" })).toEqual(["ssh://me@box"]);
    expect(addressesFor({ HOME, DOCKER_HOST: "box:2375" })).toEqual(["tcp://box:2375"]);
    expect(() => placesToLook({ HOME, DOCKER_HOST: "/docker.sock" })).toThrow("must start with unix://");
  });

  test("at the current context, then at the usual sockets, and last at the private engine", () => {
    const HOME = homeWith("desktop", "unix:///desktop.sock");
    const addresses = addressesFor({ HOME, XDG_RUNTIME_DIR: "/run/user/7", TMPDIR: "/var/folders/x" }, "darwin");

    expect(addresses.slice(0, 2)).toEqual(["unix:///desktop.sock", "unix:///var/run/docker.sock"]);
    expect(addresses.at(-1)).toBe("unix:///run/tillgreen/docker.sock");
    expect(addresses).toEqual(
      expect.arrayContaining([
        `unix://${HOME}/.docker/run/docker.sock`,
        `unix://${HOME}/.docker/desktop/docker.sock`,
        `unix://${HOME}/.colima/default/docker.sock`,
        "unix:///run/user/7/docker.sock",
        "unix:///run/user/7/podman/podman.sock",
        "unix:///var/folders/x/podman/podman-machine-default-api.sock",
      ]),
    );
  });

  test.each([
    ["/tmp", "darwin"],
    ["/var/tmp", "linux"],
  ] as const)("never in %s, which all users share", (TMPDIR, platform) => {
    expect(addressesFor({ HOME: "/home/me", TMPDIR }, platform).filter((at) => at.includes("/tmp/"))).toEqual([]);
  });

  test("on Windows, at the pipes", () => {
    expect(addressesFor({ USERPROFILE: folderWith() }, "win32")[0]).toBe("npipe:////./pipe/docker_engine");
  });

  test("only at a context on another machine, with its certificates", () => {
    const HOME = homeWith("far", "tcp://far:2376", (id) => ({ [`.docker/contexts/tls/${id}/docker/ca.pem`]: "CA" }));

    expect(placesToLook({ HOME })).toMatchObject([{ address: "tcp://far:2376", certificates: { ca: "CA" } }]);
  });

  test("DOCKER_CONTEXT and DOCKER_CONFIG choose the context", () => {
    const env = { HOME: folderWith(), DOCKER_CONFIG: join(homeWith("mine", "unix:///mine.sock"), ".docker") };

    expect(addressesFor({ ...env, DOCKER_CONTEXT: "mine" })).toEqual(["unix:///mine.sock"]);
    expect(addressesFor({ ...env, DOCKER_CONTEXT: "default" })[0]).toBe("unix:///var/run/docker.sock");
    expect(() => placesToLook({ ...env, DOCKER_CONTEXT: "other" })).toThrow("There is no Docker context other.");
  });

  test("nowhere, if a file that may choose another machine is damaged", () => {
    const damaged = [() => ".docker/config.json", (id: string) => `.docker/contexts/meta/${id}/meta.json`];

    for (const pathOf of damaged) {
      const HOME = homeWith("far", "ssh://far", (id) => ({ [pathOf(id)]: '{"a": 1,}' }));
      expect(() => placesToLook({ HOME })).toThrow(".json is not valid JSON, so the Docker context is unknown.");
    }
  });

  test.each(["", "[]", '{"currentContext": 7}', '{"currentContext": "gone"}'])("past the settings %j", (text) => {
    expect(addressesFor({ HOME: folderWith({ ".docker/config.json": text }) })[0]).toBe("unix:///var/run/docker.sock");
  });
});

test("a program runs on the engine of the current context", async () => {
  const { address, urls } = await engineProxy();
  const env = { HOME: homeWith("colima", address), DOCKER_HOST: "", DOCKER_CONTEXT: "", DOCKER_CONFIG: "" };

  expect(await searchForEngine(env)).toMatchObject({ address, via: "the Docker context colima" });
  expect(await exec({ code: "print(6 * 7)" }, { env })).toMatchObject({ stdout: "42\n", exit_code: 0 });
  expect(urls.filter((url) => url.includes("/containers/create"))).toHaveLength(1);
});

test("a context whose socket is gone is passed over, unless it was asked for by name", async () => {
  const HOME = homeWith("gone", `unix://${folderWith()}/none.sock`);
  await engineProxy({ path: join(HOME, ".colima/default/docker.sock") });

  expect((await searchForEngine({ HOME }))?.via).toMatch(/^(Colima's|the system's|rootless Docker's) socket$/);
  await expect(searchForEngine({ HOME, DOCKER_CONTEXT: "gone" })).rejects.toThrow(
    /No Docker engine answers at the Docker context gone .* or unset DOCKER_CONTEXT/,
  );
});

describe("an engine at ssh:// is reached through the user's ssh", () => {
  function withSsh(script: string) {
    const dir = folderWith({ ssh: `#!${process.execPath}\n${script}` });
    chmodSync(join(dir, "ssh"), 0o755);

    return { dir, env: { DOCKER_HOST: "ssh://me@box:2222", PATH: `${dir}:${process.env.PATH}` } };
  }

  test("which carries a program's input and output", async () => {
    const { dir, env } = withSsh(`
      require("fs").writeFileSync(__dirname + "/args", process.argv.slice(2).join(" "));
      const engine = require("net").connect({ path: ${JSON.stringify(engineSocket)}, allowHalfOpen: true });
      process.stdin.pipe(engine).on("end", () => process.stdin.destroy()).pipe(process.stdout);`);

    expect(await exec({ code: "print(input() * 2)" }, { env, stdin: "ab" })).toMatchObject({ stdout: "abab\n" });
    expect(read(dir, "args")).toBe("-T -o BatchMode=yes -l me -p 2222 -- box docker system dial-stdio");
  });

  test("and whose refusal is passed on", async () => {
    const { env } = withSsh('console.error("Host key verification failed."); process.exit(255);');

    await expect(searchForEngine(env)).rejects.toThrow('ssh said "Host key verification failed".');
    await expect(searchForEngine({ ...env, PATH: "/nowhere" })).rejects.toThrow("install OpenSSH's client");
  });
});

test("a folder of certificates that lacks one is named", async () => {
  const cwd = folderWith({ "a.py": "" });
  const env = { DOCKER_HOST: `tcp://127.0.0.1:${await freePort()}`, DOCKER_CERT_PATH: cwd };

  expect((await tillgreen(["exec", "a.py"], { cwd, env })).stderr).toMatch(
    /^error: .*ca\.pem.* in DOCKER_CERT_PATH.*\n$/,
  );
});

test("an engine that admits to ignoring limits gets a warning", () => {
  expect(warningAbout({ MemoryLimit: true, CpuCfsQuota: true, PidsLimit: true })).toBeUndefined();
  expect(warningAbout({ MemoryLimit: true, CpuCfsQuota: false })).toContain("cannot limit CPU. Run `tillgreen doctor`");
});
