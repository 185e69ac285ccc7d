import { describe, expect, test } from "vitest";
import { z } from "zod";
import { resume, tool } from "../../src/index.js";
import { rowsOf } from "../support/files.js";
import type { Request } from "../support/loopback.js";
import { answer, calling, critique, draft, failure, judgement, messagesServer } from "../support/messages-server.js";
import { rolesOf, runWith } from "../support/runs.js";
import { addTask, proseTask, RIGHT, WRONG } from "../support/tasks.js";

const task = addTask({ tools: ["run_code"] });
const printing = calling(["run_code", { code: "print(1)" }]);

function resultsIn({ body }: Request): [content: string, is_error: boolean][] {
  return body.messages.at(-1).content.map(({ content, is_error }: any) => [content, is_error]);
}

describe("run_code", () => {
  test("its result follows the model's turn, with the same tools and system block, and only the generator has it", async () => {
    const script = [calling(["run_code", { code: "print(int(input()) * 2)", stdin: "21" }]), printing];
    const { requests, row } = await runWith([...script, draft(WRONG), critique("x"), draft(RIGHT)], {}, task);
    const [first, second, third, critic, fresh] = requests.map(({ body }) => body);

    expect(first.tools).toMatchObject([{ name: "run_code", input_schema: { type: "object", required: ["code"] } }]);
    expect(second).toEqual({
      ...first,
      messages: [
        first.messages[0],
        {
          role: "assistant",
          content: [
            { type: "thinking", thinking: "Let me try.", signature: "c2ln" },
            {
              type: "tool_use",
              id: "toolu_0",
              name: "run_code",
              input: { code: "print(int(input()) * 2)", stdin: "21" },
            },
          ],
        },
        {
          role: "user",
          content: [
            { type: "tool_result", tool_use_id: "toolu_0", content: "Exit status 0.\nstdout:\n42", is_error: false },
          ],
        },
      ],
    });
    expect({ ...third, messages: third.messages.slice(0, 3) }).toEqual(second);

    expect(critic).not.toHaveProperty("tools");
    expect({ ...fresh, messages: fresh.messages.length }).toEqual({ ...first, messages: 1 });
    expect(row).toMatchObject({ outcome: "solved", attempts: 2, usage: { calls: 5 } });
  });

  test("its sandbox holds none of the tests, which a check's does", async () => {
    const search = [
      "import os",
      "skip = ('/proc', '/sys', '/usr', '/dev', '/etc', '/var', '/opt')",
      "for top, folders, names in os.walk('/'):",
      "    folders[:] = [name for name in folders if not os.path.join(top, name).startswith(skip)]",
      "    for name in names:",
      "        if name.endswith('.txt'): print('found', name)",
      "print('searched')",
    ].join("\n");
    const tests = { command: "python3 solution.py | grep -q 'found canary.txt'", files: { "canary.txt": "secret" } };
    const script = [calling(["run_code", { code: search }]), draft(search)];

    const { requests, row } = await runWith(script, {}, { prompt: "p", language: "python", tools: "run_code", tests });

    expect(resultsIn(requests[1]!)).toEqual([["Exit status 0.\nstdout:\nsearched", false]]);
    expect(row.outcome).toBe("solved");
  });

  test("it waits for a slot of the check queue, and holds none of the model queue", async () => {
    const sleeping = calling([
      "run_code",
      { code: "import time\nprint(time.time())\ntime.sleep(1)\nprint(time.time())" },
    ]);
    const script = ({ body }: Request) => (body.messages.length === 1 ? sleeping : draft(RIGHT));
    const { requests } = await runWith(script, { samples: 2, concurrency: 1, modelConcurrency: 1 }, task);

    expect(requests.map(({ body }) => body.messages.length)).toEqual([1, 1, 3, 3]);

    const [one, other] = requests.slice(2).map((request) => resultsIn(request)[0]![0].split("\n").slice(2).map(Number));
    expect(other![0]).toBeGreaterThan(one![1]!);
  });

  test("whatever goes wrong is an error result, in the order of the calls", async () => {
    const calls = calling(
      ["run_code", { code: "raise ValueError('oops')" }],
      ["run_code", { code: "while True: pass" }],
      ["run_code", { program: 1 }],
      ["shell", { command: "ls" }],
      ["run_code", { code: "print('x' * 100_000, 'end')" }],
    );
    const { requests, row } = await runWith([calls, draft(RIGHT)], { timeout: 1 }, task);

    expect(resultsIn(requests[1]!)).toEqual([
      [expect.stringMatching(/^Exit status 1\.\nstderr:[^]*ValueError: oops$/), true],
      ["It was stopped at its time limit of 1 s.", true],
      [expect.stringMatching(/does not fit the tool's schema[^]*code/), true],
      ["There is no such tool. The tools are run_code.", true],
      [expect.stringMatching(/^Exit status 0\.\nstdout:\nx{2000}\n\[\.\.\. cut \.\.\.\]\nx+ end$/), false],
    ]);
    expect(row).toMatchObject({ outcome: "solved", attempts: 1 });
  });

  test("a task without tests can have it, in its language", async () => {
    const script = [calling(["run_code", { code: "console.log([1, 2].at(-1))" }]), answer("2"), judgement(5)];
    const { requests } = await runWith(script, {}, proseTask({ tools: ["run_code"], language: "javascript" }));

    expect(resultsIn(requests[1]!)).toEqual([["Exit status 0.\nstdout:\n2", false]]);
  });

  test("without it in the task, a call runs nothing", async () => {
    const { requests, entries } = await runWith([printing, draft(RIGHT)]);

    expect(requests[0]!.body).not.toHaveProperty("tools");
    expect(entries.map(({ type }) => type)).toEqual(["unusable", "draft", "check"]);
  });
});

describe("the library's tools", () => {
  function lookUp(calls: unknown[] = []) {
    return tool({
      name: "look_up",
      description: "Finds a height.",
      schema: z.object({ port: z.string().describe("Its name"), unit: z.enum(["m", "ft"]).default("m") }),
      run(input, { taskId }) {
        calls.push([input, taskId]);
        if (input.port === "Atlantis") throw new Error("No such port");

        return { height: 4 };
      },
    });
  }

  const asking = calling(["look_up", { port: "Brest" }]);

  test("get checked input, and their results and errors go back to the model", async () => {
    const calls: unknown[] = [];
    const three = calling(["look_up", { port: "Brest" }], ["look_up", { port: "Atlantis" }], ["look_up", { port: 7 }]);
    const { requests, row } = await runWith(
      [three, answer("4 m"), judgement(5)],
      { tools: [lookUp(calls)] },
      proseTask(),
    );

    expect(requests[0]!.body.tools).toEqual([
      {
        name: "look_up",
        description: "Finds a height.",
        input_schema: {
          type: "object",
          properties: {
            port: { type: "string", description: "Its name" },
            unit: { type: "string", enum: ["m", "ft"], default: "m" },
          },
          required: ["port"],
        },
      },
    ]);
    expect(calls).toEqual(["Brest", "Atlantis"].map((port) => [{ port, unit: "m" }, "tides"]));
    expect(resultsIn(requests[1]!)).toEqual([
      ['{"height":4}', false],
      ["No such port", true],
      [expect.stringContaining("port"), true],
    ]);
    expect(row.outcome).toBe("solved");
  });

  test("after 8 rounds the model must answer, with the list unchanged, and one that will not is unsolved", async () => {
    const calls: unknown[] = [];
    const { requests, row } = await runWith(() => asking, { tools: [lookUp(calls)] }, proseTask());

    expect(requests.map(({ body }) => body.tool_choice?.type)).toEqual([...Array(8).fill(undefined), "none"]);
    expect(new Set(requests.map(({ body }) => JSON.stringify([body.tools, body.system]))).size).toBe(1);
    expect(calls).toHaveLength(8);
    expect(row).toMatchObject({ outcome: "unsolved", reason: "the model called tools 9 times without finishing" });
  });

  test("only ten calls of one reply are made, and each gets a result", async () => {
    const calls: unknown[] = [];
    const many = calling(...Array.from({ length: 12 }, (): [string, unknown] => ["look_up", { port: "Brest" }]));
    const { requests } = await runWith([many, answer("a"), judgement(5)], { tools: [lookUp(calls)] }, proseTask());

    expect(calls).toHaveLength(10);
    expect(resultsIn(requests[1]!).map(([, isError]) => isError)).toEqual([...Array(10).fill(false), true, true]);
  });

  test("faults are counted for each turn, and not over the conversation", async () => {
    const faults = Array.from({ length: 4 }, () => failure(529, "overloaded_error", "Busy", { "retry-after": "0" }));
    const script = [...faults, asking, ...faults, answer("a"), judgement(5)];

    expect((await runWith(script, { tools: [lookUp()] }, proseTask())).row.outcome).toBe("solved");
  });

  test("resume needs them again, and repeats neither a turn nor a call", async () => {
    const calls: unknown[] = [];
    const tools = [lookUp(calls)];
    const before = await runWith([asking, failure(401, "authentication_error", "no")], { tools }, proseTask());
    const { env, requests } = await messagesServer([answer("a"), judgement(5)]);

    await expect(resume(before.out, { env })).rejects.toThrow("This run was started with the tool look_up.");
    await resume(before.out, { env, tools });

    expect(rolesOf(requests)).toBe("gj");
    expect(requests[0]!.body).toEqual(before.requests[1]!.body);
    expect(calls).toHaveLength(1);
    expect(rowsOf(before.out, "results.jsonl")[0].outcome).toBe("solved");
  });

  test.each<[object[], RegExp]>([
    [[{ name: "look up" }], /^tools: a tool's name must be/],
    [[{ name: "run_code" }], /run_code is built in/],
    [[{ schema: z.string() }], /must be a z\.object/],
    [[{ schema: { type: "object" } }], /made with zod 4/],
    [[{ schema: z.object({ when: z.date() }) }], /cannot be shown to a model/],
    [[{ run: undefined }], /needs a function called run/],
    [[{}, {}], /two tools have the same name/],
  ])("bad ones are refused: %#", async (changes, message) => {
    const tools = changes.map((change) => ({ ...lookUp(), ...change }));

    await expect(runWith([], { tools }, proseTask())).rejects.toThrow(message);
  });
});
