import { Readable } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { check, exec, type RunEvent } from "../../src/index.js";
import { ensureBase } from "../../src/sandbox/docker/images/base-image.js";
import { BuildLog } from "../../src/sandbox/docker/images/build-log.js";
import { tarOf } from "../../src/sandbox/docker/tar.js";
import { checkAgainst, engine, image as pythonImage } from "../support/docker.js";
import { folderWith } from "../support/files.js";

/** Builds an image as a user would. */
async function imageFrom(name: string, ...lines: string[]): Promise<string> {
  const t = `tillgreen-test/${name}:1`;
  const context = await tarOf([{ path: "Dockerfile", content: lines.join("\n") }]);

  await new BuildLog().follow(
    await engine.buildImage(Readable.from([context]), { t, networkmode: "none", forcerm: true }),
  );
  onTestFinished(() =>
    engine
      .getImage(t)
      .remove({ noprune: true })
      .then(
        () => {},
        () => {},
      ),
  );
  return t;
}

const base = await ensureBase({ engine, env: process.env, notify() {} });

test("a command runs in the user's image, with its settings but not its user, entry point or volumes", async () => {
  const image = await imageFrom(
    "own",
    `FROM ${base}`,
    "RUN mkdir -m 777 /data /tools && printf '#!/bin/sh\\n. ./answer.sh\\necho ok 1 - $GREETING $ANSWER\\n' > /tools/judge && chmod +x /tools/judge",
    'ENV PATH=/tools:$PATH GREETING="a \\"b\\" \\$c"',
    "VOLUME /data",
    "USER nobody",
    'ENTRYPOINT ["false"]',
  );
  const command = "judge && test $(id -u) = 61001 && ! touch /data/file && getent hosts localhost";

  expect(await checkAgainst({ command }, "ANSWER=42", { image, writes: ["answer.sh"] })).toMatchObject({
    feedback: "",
    tests: [{ name: 'a "b" $c 42', verdict: "passed" }],
  });
});

test("sealed tests run in the user's image too, and one without the language is refused", async () => {
  const image = await imageFrom("python", `FROM ${pythonImage}`, "RUN rm -r /opt/tillgreen", "ENV FLAVOUR=own");
  const solution = "import os\ndef f(): return os.environ['FLAVOUR']";

  expect(await checkAgainst({ code: "assert f() == 'own'" }, solution, { image })).toMatchObject({
    verdict: "passed",
    trust: "sealed",
  });

  await expect(checkAgainst({ code: "assert f()" }, solution, { image: base })).rejects.toThrow(
    "The image needs python3",
  );
  await expect(exec({ code: "" }, { image: "localhost:1/absent" })).rejects.toThrow(
    /has no image .* could not pull it/,
  );
});

test.each([
  [
    "python",
    "semver==3.0.4",
    "import semver\nassert f() == semver.Version(1, 2).minor",
    "import semver\ndef f(): return semver.Version.parse('1.2.3').minor",
  ],
  [
    "typescript",
    "js-md5@0.8.3",
    "import md5 from 'js-md5'\nassert.equal(f(), md5('a'))",
    "import { md5 } from 'js-md5'\nexport const f = () => md5('a')",
  ],
])("%s: packages are installed once, for the tests and the solution", async (language, name, code, solution) => {
  const task = { id: "a", prompt: "p", language, entry_point: "f", packages: [name], tests: { code } };
  const notices: string[] = [];
  const onEvent = (event: RunEvent) => event.type === "notice" && notices.push(event.message);

  for (const listener of [undefined, onEvent]) {
    const summary = await check(task, [{ task_id: "a", solution }], { out: folderWith(), onEvent: listener });
    expect(summary.outcomes.solved).toBe(1);
  }
  expect(notices).toEqual([]);
});

test("a check in an image with packages has no network, and nothing of the installer", async () => {
  const code =
    "import os, socket\nprint(socket.if_nameindex(), os.path.exists('/authorities.pem'), [n for n in os.environ if 'PIP' in n])";

  expect((await exec({ code }, { packages: ["semver==3.0.4"] })).stdout).toBe("[(1, 'lo')] False []\n");
});

test("a package that does not exist stops the run, with the installer's words", async () => {
  await expect(exec({ code: "" }, { packages: ["semver==0.0.0.0.1"] })).rejects.toThrow(
    /^The image for .* could not be built: .*Could not find a version.*\nCheck the names[^]*No matching distribution/,
  );
});

test("npm is there for a command that names it", async () => {
  const files = {
    "package.json": '{ "scripts": { "test": "node --test" } }',
    "a.test.js": "require('node:test')('adds', () => require('assert').equal(require('./solution')(), 1))",
  };

  expect(await checkAgainst({ command: "npm test", files }, "module.exports = () => 1")).toMatchObject({
    feedback: "",
    tests_passed: 1,
  });
});
