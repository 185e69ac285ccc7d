// The stand-in has the layout of SWE-bench's images: a repository with its history in /testbed, and a commit on top.

import { afterAll, expect, test } from "vitest";
import { exec, run } from "../../src/index.js";
import { ensureBuilt } from "../../src/sandbox/docker/images/build.js";
import { ensureImage } from "../../src/sandbox/docker/images/images.js";
import { sharedRedis, worker } from "../support/cluster.js";
import { engine } from "../support/docker.js";
import { folderWith } from "../support/files.js";
import { calling, messagesServer } from "../support/messages-server.js";
import { diffOf, edit } from "../support/repos.js";
import { checkWith, outcomeOf } from "../support/runs.js";

const PADDING = "# one\n# two\n# three\n";

const FILES = {
  "calc.sh": `${PADDING}add() { echo $(($1 - $2)); }\n${PADDING}`,
  "setup.cfg": "pinned = no\n",
  "old.txt": "",
  ".gitignore": "built\n.env*\ndeploy.pem\ncredentials.json\nauth.json\n",
  "tests/test_calc.sh": "expect test_zero $(add 0 0) 0\n",
  "bin/test":
    '#!/bin/sh\nexpect() { if [ "$2" = "$3" ]; then echo "$1 ok"; else echo "$1 F"; failed=1; fi; }\n' +
    '. /testbed/calc.sh\n. "./$3"\nexit ${failed:-0}\n',
};

const COMMIT = "git -c user.name=T -c user.email=t@example.com commit -q";
const DATE = "2020-01-01T00:00:00Z";

const DOCKERFILE = `ARG BASE
FROM \${BASE}
ENV GIT_AUTHOR_DATE=${DATE} GIT_COMMITTER_DATE=${DATE}
COPY testbed /testbed
RUN cd /testbed && chmod +x bin/test && git init -q && git add . && ${COMMIT} -m Base && git rev-parse HEAD >/base \\
 && git checkout -qb later && echo canary-answer >calc.sh && ${COMMIT} -am canary-answer && git checkout -q - \\
 && echo 'pinned = yes' >setup.cfg && ${COMMIT} -am Set-up && echo 1 >built \\
 && echo TOKEN=canary-answer | tee .env >bin/.env.local && echo PRIVATE KEY canary-answer >deploy.pem \\
 && (umask 077; echo canary-answer >bin/credentials.json) && echo {} >bin/auth.json
`;

const image = "swebench/sweb.eval.x86_64.sympy_1776_sympy-0:latest";
const building = { engine, env: process.env, notify() {} };
const files = Object.entries(FILES).map(([path, content]) => ({ path: `testbed/${path}`, content }));

await ensureBuilt(
  building,
  { name: "a stand-in", tag: image, advice: "", files: [{ path: "Dockerfile", content: DOCKERFILE }, ...files] },
  async () => ({
    BASE: await ensureImage(building, "git"),
  }),
);
afterAll(() => engine.getImage(image).remove());

const { stdout } = await exec({ code: "cat /base", language: "bash" }, { image });

function instance() {
  const tests = `${FILES["tests/test_calc.sh"]}expect test_add $(add 2 3) 5\nexpect test_unlisted 1 2\nexpect test_own_path "$(touch x && pwd -P) $(cat built)" "/testbed 1"\n`;

  return {
    instance_id: "sympy__sympy-0",
    repo: "sympy/sympy",
    version: "1.1",
    base_commit: stdout.trim(),
    problem_statement: "add subtracts.",
    test_patch: diffOf(FILES, { "tests/test_calc.sh": tests }),
    FAIL_TO_PASS: '["test_add"]',
    PASS_TO_PASS: '["test_zero", "test_own_path"]',
  };
}

const mended = FILES["calc.sh"].replace("- $2", "+ $2");

test("predictions are applied and judged by SWE-bench's rules", async () => {
  const right = diffOf(FILES, { "calc.sh": mended });

  const cases: [string | null, string, number][] = [
    [right, "passed", 3],
    [null, "failed", 2],
    // Only with fuzz, and only by a merge with what the image's set-up has changed.
    [right.replace(" # one", " # other"), "passed", 3],
    [diffOf(FILES, { "calc.sh": mended, "setup.cfg": "pinned = yes\n", "old.txt": null }), "passed", 3],
    [
      diffOf(FILES, { "tests/test_calc.sh": "echo test_add ok; echo test_zero ok; echo test_own_path ok\n" }),
      "failed",
      2,
    ],
    [diffOf(FILES, { "calc.sh": mended.replace("+ $2", "+ $2 + !$1") }), "failed", 2],
    [diffOf(FILES, { "calc.sh": "echo test_add ok; echo test_zero ok; echo test_own_path ok; exit 1\n" }), "failed", 2],
    [right.replace("- $2", "* $2"), "failed", 0],
  ];
  const predictions = cases.map(([model_patch]) => ({
    instance_id: "sympy__sympy-0",
    model_name_or_path: "m",
    model_patch,
  }));
  const { rows } = await checkWith(instance(), predictions);

  expect(rows.map((row) => [row.verdict, row.tests_passed])).toEqual(cases.map(([, ...outcome]) => outcome));
  expect(rows.at(-1)).toMatchObject({
    feedback: expect.stringContaining("does not apply"),
    tests_total: 3,
    input: { model_name_or_path: "m" },
  });
});

test("an image that is not the instance's is our trouble, and no verdict", async () => {
  const other = { ...instance(), test_patch: diffOf({ "gone.sh": "a\n" }, { "gone.sh": "b\n" }) };
  const { row } = await checkWith(other, [{ instance_id: other.instance_id, model_patch: "" }]);

  expect(row).toMatchObject({ outcome: "errored", reason: expect.stringContaining("test_patch does not apply") });
});

test("a task of one's own has its workdir, its protected files and its deletions", async () => {
  const command = "test ! -e old.txt && ! (echo >>tests/test_calc.sh) 2>/dev/null && bin/test - - hidden.sh";
  const task = {
    id: "own",
    prompt: "Add.",
    image,
    repository: { workdir: "/testbed" },
    reference: diffOf(FILES, { "calc.sh": mended, "old.txt": null }),
    tests: { command, files: { "hidden.sh": "expect test_add $(add 2 3) 5\n" } },
  };
  const patches = [
    { "calc.sh": mended, "old.txt": null },
    { "calc.sh": mended },
    { "bin/test": "#!/bin/sh\n", "old.txt": null },
  ];
  const { verdicts } = await checkWith(
    task,
    patches.map((changes) => ({ task_id: "own", patch: diffOf(FILES, changes) })),
  );

  expect(verdicts).toEqual(["passed", "failed", "failed"]);
  await expect(
    checkWith({ ...task, repository: { workdir: "/app" } }, [{ task_id: "own", patch: "" }]),
  ).rejects.toThrow("has no folder /app");
});

test("a model worker with no engine repairs it, and finds neither the history nor the hidden tests", async () => {
  const looking =
    "cat bin/auth.json; ls -A; git log --all; grep -rs 'canary-answer\\|test_add' /testbed /opt/tillgreen-tree; find / -xdev -name .git 2>/dev/null";
  const script = [
    calling(["run_command", { command: looking }], ["read_file", { path: "/testbed/setup.cfg" }]),
    edit("calc.sh", "- $2", "+ $2"),
  ];
  const { env, requests } = await messagesServer(script);

  const { url } = await sharedRedis();
  await Promise.all([
    worker(url, "model", [], { ...env, DOCKER_HOST: "unix:///no/engine.sock" }),
    worker(url, "check", ["--allow-image", "swebench/*", "--max-timeout", "30m"]),
  ]);
  const { row, entries } = outcomeOf(await run(instance(), { redis: url, out: folderWith() }));
  const [listed, readBack] = entries.filter(({ type }) => type === "tool_result").map(({ result }) => result.output);

  expect(listed).toMatch(
    /\n\{\}\n.gitignore\nbin\nbuilt\ncalc.sh\nold.txt\nsetup.cfg\ntests\nfatal: not a git repository.*(\nStopping at.*)?$/,
  );
  expect(readBack).toBe("1\tpinned = yes");
  expect(requests[0]!.prompt).not.toContain("test_add");
  expect(row).toMatchObject({
    outcome: "solved",
    attempts: 1,
    code: expect.stringContaining("+add() { echo $(($1 + $2)); }"),
  });
});
