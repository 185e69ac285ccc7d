import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { expect, onTestFinished, test } from "vitest";
import { MAIN, startProgram, until } from "../support/cli.js";
import { containersOf } from "../support/docker.js";
import { fileWith, folderWith, jsonl, read, ROOT } from "../support/files.js";
import { calling, messagesServer, text } from "../support/messages-server.js";
import { checkWith } from "../support/runs.js";

const PNG = "iVBORw0KGg";

async function connect(...flags: string[]) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [MAIN, "mcp", ...flags],
    env: process.env as Record<string, string>,
    cwd: folderWith(),
    stderr: "ignore",
  });
  const client = new Client({ name: "test", version: "1" });
  await client.connect(transport);
  onTestFinished(() => client.close());

  const call = async (name: string, input: Record<string, unknown> = {}) => {
    const result: any = await client.callTool({ name, arguments: input }, { timeout: 500_000 });

    return { ...result, text: result.content.map((part: any) => part.text ?? "").join("") };
  };

  return { client, call, pid: transport.pid! };
}

test("the official client runs code, gets a plot as an image, and leaves no container", async () => {
  const { client, call, pid } = await connect();
  expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["run_code", "read_file", "write_file"]);

  await call("write_file", { path: "a.csv", content: "n\n1\n41\n" });
  await call("run_code", { code: "import pandas; table = pandas.read_csv('a.csv')" });
  expect((await call("run_code", { code: "int(table.n.sum())" })).text).toBe("42");

  const image = { type: "image", mimeType: "image/png", data: expect.stringMatching(`^${PNG}`) };
  const plot = "import matplotlib.pyplot as plt\ntable.plot(); plt.savefig('plot.png'); plt.show()";
  expect((await call("run_code", { code: plot })).content).toEqual([image]);
  expect((await call("read_file", { path: "plot.png" })).content).toEqual([image]);

  expect(await call("run_code", { code: "ls; exit 2", language: "bash" })).toMatchObject({
    isError: true,
    text: "a.csv\nplot.png\nExit code 2.",
  });
  expect(await call("read_file", { path: "/etc/passwd" })).toMatchObject({ isError: true });

  expect((await call("write_file", { path: "large", content: "x".repeat(11 * 2 ** 20) })).text).toBe(
    "Wrote 11534336 bytes.",
  );
  expect((await call("run_code", { code: "plt.figure(figsize=(120, 1)); plt.plot([1, 2]);" })).text).toMatch(
    "too large to send",
  );

  await client.close();
  await until(async () => (await containersOf(pid)).length === 0);
});

test("it fails and then passes a task with the loop's feedback, and never meets its tests or its holdout", async () => {
  const task = {
    id: "add",
    prompt: "Write add(a, b).",
    entry_point: "add",
    reference: "def add(a, b): return a + b  # canary-reference",
    tests: { code: "assert add(2, 3) == 5\nassert add(0, 0) == 0, 'canary-tests'" },
    holdout: { code: "assert add(70, 1) == 71, 'canary-holdout'" },
  };
  const forgeable = { ...task, id: "forgeable", tests: { ...task.tests, trust: "shared" } };
  const { call } = await connect("--tasks", fileWith("tasks.jsonl", jsonl([task, forgeable])));

  const [wrong, overfit, right] = ["a * b", "5 if a == 2 else 0", "a + b"].map((sum) => `def add(a, b): return ${sum}`);
  const check = (solution: unknown, task_id = "add") => call("check", { task_id, solution });

  const answers = [
    await call("list_tasks"),
    await check(wrong),
    await check(right),
    await check(overfit),
    await check(right, "forgeable"),
    await call("run_code", { code: "grep -rs canary- /work /tmp /opt/tillgreen /proc/1/environ", language: "bash" }),
  ];
  const [listed, failed, passed, unknowing, refused] = answers;
  const { row } = await checkWith(task, [{ task_id: "add", solution: wrong }]);

  expect(listed.text).toMatch(/^task_id: "add"\n[^]*Write add\(a, b\)\./);
  expect(failed.structuredContent).toMatchObject({ passed: false, verdict: "failed", feedback: row.feedback });
  expect(passed.structuredContent).toMatchObject({ passed: true, trust: "sealed" });
  expect(unknowing).toEqual(passed);
  expect(refused).toMatchObject({ isError: true, text: expect.stringContaining("--trust shared") });
  expect(JSON.stringify(answers)).not.toMatch(/canary-|holdout/);
});

test("the example agent analyses a CSV file, in under 60 lines", async () => {
  const model = await messagesServer([
    calling(["python", { code: "import pandas\ntotals = pandas.read_csv('data.csv').groupby('region').units.sum()" }]),
    calling(["python", { code: "totals.plot.bar()\ntotals.idxmax(), int(totals.max())" }]),
    text("West sells most."),
  ]);
  const [agent, cwd] = [join(ROOT, "examples/analyse-csv.ts"), folderWith()];
  const args = [agent, join(ROOT, "examples/sales.csv"), "Which region sells most?"];

  expect(await startProgram(join(ROOT, "node_modules/.bin/tsx"), args, { cwd, env: model.env }).ended).toMatchObject({
    status: 0,
    stdout: "West sells most.\n",
  });
  expect(model.requests[2]!.body.messages.at(-1).content[0].content).toMatchObject([
    { text: "('West', 634)" },
    { type: "image" },
  ]);
  expect(readFileSync(join(cwd, "chart-1.png"), "base64")).toMatch(PNG);
  expect(read(agent).split("\n").length).toBeLessThan(60);
});
