import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Readable } from "node:stream";
import { rootCertificates } from "node:tls";
import { gzipSync } from "node:zlib";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { exec, fix } from "../../src/index.js";
import { loginFor } from "../../src/sandbox/docker/engine/login.js";
import { ensureBuilt, imageId, tagFor } from "../../src/sandbox/docker/images/build.js";
import { BuildLog } from "../../src/sandbox/docker/images/build-log.js";
import { authorities, networkFor, proxySettings } from "../../src/sandbox/docker/images/build-network.js";
import { ImageStock } from "../../src/sandbox/docker/images/prune.js";
import { pull } from "../../src/sandbox/docker/images/pull.js";
import { tarOf } from "../../src/sandbox/docker/tar.js";
import { tillgreen } from "../support/cli.js";
import { engine, image } from "../support/docker.js";
import { engineProxy } from "../support/engine-proxy.js";
import { folderWith, read } from "../support/files.js";
import { respondWith } from "../support/loopback.js";
import { proxyTo } from "../support/proxy.js";
import { repositoryWith } from "../support/repos.js";

const building = { engine, env: process.env, notify() {} };
const unique = () => `p${randomBytes(6).toString("hex")}`;
const removeLater = (name: string) =>
  onTestFinished(() =>
    engine
      .getImage(name)
      .remove()
      .catch(() => {}),
  );

/** A server on loopback that answers only to the user `me` with this password. */
async function guarded(password: string, listener: RequestListener) {
  const server = createServer((request, response) =>
    request.headers.authorization === `Basic ${btoa(`me:${password}`)}`
      ? listener(request, response)
      : response.writeHead(401, { "www-authenticate": 'Basic realm="r"' }).end(),
  );

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return `127.0.0.1:${(server.address() as AddressInfo).port}`;
}

/** An image as its user would build it. */
async function imageFrom(t: string, ...lines: string[]) {
  const context = Readable.from([await tarOf([{ path: "Dockerfile", content: lines.join("\n") }])]);

  await new BuildLog().follow(await engine.buildImage(context, { t, networkmode: "none", forcerm: true }));
  removeLater(t);
}

/** The ids of the images and stages whose history names `mark`. */
async function imagesMarked(mark: string) {
  const marked = [];

  for (const { Id } of await engine.listImages({ all: true })) {
    const history = await engine
      .getImage(Id)
      .history()
      .catch(() => []);
    if (JSON.stringify(history).includes(mark)) marked.push(Id);
  }
  return marked;
}

/** Whether any layer of an image, or its settings, holds one of these texts. */
async function holds(name: string, ...texts: string[]) {
  let last = Buffer.alloc(0);

  for await (const piece of await engine.getImage(name).get()) {
    last = Buffer.concat([last.subarray(-100), piece as Buffer]);
    if (texts.some((text) => last.includes(text))) return true;
  }
  return false;
}

describe("a registry's password stays out of every image", { timeout: 300_000 }, () => {
  test("with packages, which come through a proxy on loopback", async () => {
    const [name, password] = [unique(), unique()];
    const files = {
      [`${name}.py`]: "ANSWER = 42",
      [`${name}-1.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 1\n`,
      [`${name}-1.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n",
      [`${name}-1.dist-info/RECORD`]: "",
    };
    const zipping = `import io, zipfile\nb = io.BytesIO()\nwith zipfile.ZipFile(b, "w") as z:\n  for item in ${JSON.stringify(files)}.items(): z.writestr(*item)\nprint(b.getvalue().hex())`;
    const wheel = Buffer.from((await exec({ code: zipping })).stdout.trim(), "hex");

    const index = await guarded(password, ({ url }, response) => {
      if (url!.endsWith(".whl")) response.end(wheel);
      else response.writeHead(200, { "content-type": "text/html" }).end(`<a href="/${name}-1-py3-none-any.whl">a</a>`);
    });
    const proxy = await proxyTo(`http://${index}`);
    const env = {
      ...process.env,
      PIP_INDEX_URL: `http://me:${password}@index.test/simple`,
      PIP_TRUSTED_HOST: "index.test",
      HTTP_PROXY: proxy.url,
    };

    // This builds the image that has pip, which needs the real network, and leaves nothing else.
    const missing = exec(
      { code: "" },
      {
        packages: ["absent"],
        env: { ...env, HTTP_PROXY: process.env.HTTP_PROXY, PIP_INDEX_URL: `http://me:${password}@${index}/` },
      },
    );
    await expect(missing).rejects.toThrow(
      /^The image for python \+ absent could not be built: ERROR: .*absent.*\nCheck the names/,
    );
    await expect(missing).rejects.not.toThrow(password);

    const before = (await engine.listImages()).map(({ Id }) => Id);
    const code = `import os, ${name}\nprint(${name}.ANSWER, os.path.exists("/authorities.pem"), [n for n in os.environ if "PIP" in n or "prox" in n])`;
    expect((await exec({ code }, { packages: [name], env })).stdout).toBe("42 False []\n");
    expect(proxy.asked).toContain(`http://index.test/simple/${name}/`);

    const made = [];
    for (const { Id, RepoTags } of await engine.listImages()) {
      if (!before.includes(Id) && RepoTags?.[0]?.includes("derived") && (await holds(Id, name))) made.push(Id);
    }
    made.forEach(removeLater);

    expect(made).toHaveLength(1);
    expect(await holds(made[0]!, password, "pa%40ss")).toBe(false);
    expect(await imagesMarked(password)).toEqual([]);
  });

  test("with a project, whose .npmrc the installer reads", async () => {
    const [password, token] = [unique(), unique()];
    const cwd = repositoryWith({
      "a.py": "",
      ".npmrc": `//r.test/:_authToken=${token}\n@us:registry=https://me:a.$${token}@r.test/\n`,
    });
    const env = { ...process.env, npm_config_registry: `https://me:${password}@r.test/` };
    const setup = `grep -q _authToken .npmrc && mkdir vendor && echo "$npm_config_registry" >vendor/source && grep @us .npmrc >>vendor/source # ${unique()}`;

    const { status, dir } = await fix("python a.py && grep -x https://r.test/ vendor/source", {
      cwd,
      env,
      setup,
      maxAttempts: 1,
    });
    const [project = ""] = Object.values<string>(JSON.parse(read(dir, "run.json")).images);
    removeLater(project);

    expect(status).toBe("green");
    expect(await holds(project, password, token)).toBe(false);
  });
});

describe("a build", () => {
  const recipeOf = (mark: string, last: string) => {
    const stage = `FROM ${image} AS stage\nARG BUILD\nLABEL tillgreen.build=$BUILD\nRUN echo ${mark} >/mark\n`;
    const files = [{ path: "Dockerfile", content: stage + last }];

    return { name: "it", tag: tagFor("derived", files), files, advice: "Do this." };
  };

  test("leaves no stage behind, and what nothing needs is for prune", async () => {
    const [mark, own] = [unique(), `${unique()}:1`];
    const recipe = recipeOf(mark, `FROM ${image}\nCOPY --from=stage /mark /\nRUN head -c 3000000 /dev/zero >/large`);
    await ensureBuilt(building, recipe);
    removeLater(recipe.tag);
    await imageFrom(own, `FROM ${image}`, `ENV A=${unique()}`);

    expect(await imagesMarked(mark)).toEqual([]);

    const { stdout, status } = await tillgreen(["prune", "--dry-run"], { cwd: folderWith() });
    expect([status, stdout.split("\n")]).toEqual([0, expect.arrayContaining([recipe.tag])]);

    const stock = await ImageStock.read(engine);
    const built = stock.ours.find(({ tags }) => tags.includes(recipe.tag))!;
    expect(stock.sizeOf([built])).toBe(3_000_000 + mark.length + 1);
    expect(stock.ours.find(({ id }) => id === image)?.need).toBeDefined();
    expect(stock.ours.map(({ id }) => id)).not.toContain(await imageId(engine, own));

    expect([await stock.remove(built), await imageId(engine, recipe.tag)]).toEqual([undefined, undefined]);
  });

  test("of an earlier version left an installer's stage, which is for prune too, unlike the user's own", async () => {
    const untagged = async (command: string) => {
      const mark = unique();
      const context = await tarOf([{ path: "Dockerfile", content: `FROM ${image}\nRUN echo ${mark} ${command}` }]);

      await new BuildLog().follow(await engine.buildImage(Readable.from([context]), { networkmode: "none" }));
      const [id] = await imagesMarked(mark);
      removeLater(id!);
      return id;
    };
    const ids = [await untagged("pip install --target=/opt/tillgreen-packages"), await untagged("pip install")];
    const { ours } = await ImageStock.read(engine);

    expect(ids.map((id) => ours.some((stocked) => stocked.id === id))).toEqual([true, false]);
  });

  test("that fails gives its cause first, and leaves nothing", async () => {
    const mark = unique();
    const recipe = recipeOf(mark, "RUN seq 50; echo 'E: Unable to locate package nope' >&2; seq 50; exit 100");

    await expect(ensureBuilt(building, recipe)).rejects.toThrow(
      /^The image for it could not be built: E: Unable to locate package nope\nDo this\.\nIts log ends:\n/,
    );
    expect(await imagesMarked(mark)).toEqual([]);
  });

  test("shows how it is going, without a password", () => {
    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => void vi.useRealTimers());

    const shown: string[] = [];
    const log = new BuildLog((line) => shown.push(line), ["canary"]);

    log.write("one\ntwo\nfrom https://me:can");
    vi.advanceTimersByTime(6000);
    log.write("ary@r.test\nfour\n");

    expect(shown).toEqual(["  from https://****@r.test"]);
  });

  test("on an image for another processor says so, also where the engine gives only errorDetail", async () => {
    const own = `${unique()}:1`;
    await imageFrom(own, `FROM ${image}`, `ENV A=${unique()}`);

    const failure = { errorDetail: { message: "image does not provide the specified platform" } };
    const { address } = await engineProxy({
      answers: { "/version": respondWith(200, { Arch: "riscv64" }), "/build": respondWith(200, failure) },
    });

    await expect(exec({ code: "" }, { image: own, env: { DOCKER_HOST: address } })).rejects.toThrow(
      /^The image \S+ is for \w+, and this engine builds for riscv64\..*\n.*does not provide the specified platform/,
    );
  });

  test("has the public authorities even on a host with no such file, and never a key", () => {
    const cwd = folderWith({ "own.pem": `-----BEGIN PRIVATE KEY-----\ncanary\n-----END PRIVATE KEY-----\n` });
    const bundle = authorities({ SSL_CERT_FILE: join(cwd, "own.pem") }).toString();

    expect(rootCertificates.filter((certificate) => !bundle.includes(certificate))).toEqual([]);
    expect(bundle).not.toContain("canary");
  });

  test.each([
    ["Debian", "http://proxy.test:3128", undefined, "http://proxy.test:3128"],
    ["Debian", "127.0.0.1:3128", "host", "http://127.0.0.1:3128"],
    ["Docker Desktop", "http://me:pw@localhost:3128", undefined, "http://me:pw@host.docker.internal:3128"],
  ])("on %s with a bridge reaches the proxy %s", async (OperatingSystem, HTTPS_PROXY, mode, https_proxy) => {
    const bridged: any = { info: async () => ({ OperatingSystem }), listNetworks: async () => [{ Driver: "bridge" }] };
    const settings = proxySettings({ HTTPS_PROXY, NO_PROXY: "localhost", DOCKER_CONFIG: folderWith() });

    expect(await networkFor(bridged, settings)).toMatchObject({
      mode,
      variables: { https_proxy, HTTPS_PROXY: https_proxy },
    });
  });
});

describe("a pull", () => {
  const digestOf = (bytes: Buffer) => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;
  const configWith = (config: object, files = {}) => folderWith({ "config.json": JSON.stringify(config), ...files });

  /** A registry that has one small image, and limits pulls of any other. */
  async function registry() {
    const layer = await tarOf([{ path: "mark", content: unique() }]);
    const { Arch: architecture } = await engine.version();
    const config = { architecture, os: "linux", rootfs: { type: "layers", diff_ids: [digestOf(layer)] } };
    const blobs = [Buffer.from(JSON.stringify(config)), gzipSync(layer)];

    const [about, ...layers] = ["container.image.v1+json", "image.rootfs.diff.tar.gzip"].map((type, at) => ({
      mediaType: `application/vnd.docker.${type}`,
      size: blobs[at]!.length,
      digest: digestOf(blobs[at]!),
    }));
    const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
    const limited = respondWith(429, { errors: [{ code: "TOOMANYREQUESTS", message: "Too many pulls" }] });

    return guarded("pa:ss", ({ url = "" }, response) => {
      if (!url.includes("/private/")) return limited(response);
      if (url.includes("/blobs/")) return void response.end(blobs.find((blob) => url.endsWith(digestOf(blob))));

      return respondWith(
        200,
        { schemaVersion: 2, mediaType, config: about, layers },
        { "content-type": mediaType },
      )(response);
    });
  }

  test("uses the user's login, and tells a missing login from a rate limit", async () => {
    const host = await registry();
    const loggedIn = {
      ...building,
      env: { DOCKER_CONFIG: configWith({ auths: { [host]: { auth: btoa("me:pa:ss") } } }) },
    };

    await expect(pull({ ...building, env: { DOCKER_CONFIG: folderWith() } }, `${host}/private`)).rejects.toMatchObject({
      remedy: expect.stringContaining(`if it is private, use \`docker login ${host}\``),
    });
    await expect(pull(loggedIn, `${host}/popular`)).rejects.toMatchObject({
      remedy: expect.stringContaining("limits pulls"),
    });

    await pull(loggedIn, `${host}/private`);
    removeLater(`${host}/private`);
    expect(await imageId(engine, `${host}/private`)).toMatch(/^sha256:/);
  });

  test("says that a config.json is damaged", async () => {
    const said: string[] = [];
    await loginFor("a", { DOCKER_CONFIG: folderWith({ "config.json": '{"auths": {},}' }) }, (message) =>
      said.push(message),
    );

    expect(said).toEqual([expect.stringContaining("config.json cannot be read as JSON")]);
  });

  test("finds a login with the user's helpers, for its own registry alone", async () => {
    const helper = `#!/bin/sh\nread -r server\necho "{\\"Username\\": \\"me\\", \\"Secret\\": \\"for $server\\"}"`;
    const config = {
      auths: { "https://index.docker.io/v1/": { auth: btoa("hub:pw") } },
      credHelpers: { "r.test": "mine" },
      credsStore: "uninstalled",
    };
    const dir = configWith(config, { "docker-credential-mine": helper });
    chmodSync(join(dir, "docker-credential-mine"), 0o755);

    const names = ["r.test/a/b:1", "python:3", "docker.io/me/a", "r.test.evil.test/a", "r.test:5000/a"];
    const logins = await Promise.all(names.map((name) => loginFor(name, { DOCKER_CONFIG: dir, PATH: dir })));

    expect(logins.map((login: any) => login?.password)).toEqual(["for r.test", "pw", "pw", undefined, undefined]);
  });
});
