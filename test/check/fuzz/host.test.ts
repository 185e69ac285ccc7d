import * as fc from "fast-check";
import { expect, test } from "vitest";
import { checkDraft } from "../../../src/check/check.js";
import { type Channel, NO_ENDING, type Sandbox } from "../../../src/sandbox/sandbox.js";
import { draftOf } from "../../../src/task/task.js";
import { loadTasks } from "../../support/tasks.js";
import { bytesOf, mutantsOf, SCALE, SEED, WANTED } from "./frames.js";

// The worker's own decoders. The sandbox is left out, so that thousands of inputs take seconds.

/** Says that the candidate wrote these pieces, and then exited with 0. */
function sandboxWriting(channel: Channel, pieces: Buffer[]): Sandbox {
  const execute: Sandbox["execute"] = async ({ onOutput }) => {
    for (const piece of pieces) onOutput("candidate", channel, piece);

    return { ...NO_ENDING, candidate: { code: 0, signal: 0 }, files_read: true };
  };

  return { execute, withContainer: () => Promise.reject(new Error("not used")), schedule: (work) => work() };
}

async function verdictsOn(written: object, channel: Channel, pieces: fc.Arbitrary<Buffer[]>, runs: number) {
  const [task] = await loadTasks([{ prompt: "p", entry_point: "f", ...written }]);
  const request = { task: task!, suite: task!.tests!, draft: draftOf(task!, ""), image: "" };
  const seen = new Set<string>();

  await fc.assert(
    fc.asyncProperty(pieces, async (output) => {
      const { verdict, feedback } = await checkDraft(sandboxWriting(channel, output), request);

      seen.add(verdict);
      expect(feedback.length).toBeLessThanOrEqual(3000);
    }),
    { seed: SEED, numRuns: runs * SCALE },
  );

  return [...seen].toSorted();
}

test.each(["python", "javascript"])("no report of a %s candidate breaks the worker or passes", async (language) => {
  const leaves = [
    ["int", "-ff"],
    ["bigint", "ff"],
    ["float", "1.5"],
    ["bytes", "00"],
    ["undefined", ""],
    ["date", "2020"],
  ];
  const values = mutantsOf([
    ["dict", "key", ["list", "nearly", 1.5, ["set", 1, ["tuple", 2]]]],
    ["map", ["list", ...leaves], ["object", "<x>"]],
  ]);

  const messages = fc.oneof(
    { weight: 6, arbitrary: values.map((value) => ({ type: "returned", value })) },
    {
      weight: 2,
      arbitrary: mutantsOf([["ValueError", "Error"]]).map((classes) => ({
        type: "raised",
        classes,
        message: "",
        traceback: "",
      })),
    },
    fc.record({ type: fc.constantFrom("loaded", "load_error", "compile_error", "end"), text: fc.string() }),
    fc.jsonValue(),
  );
  const lines = fc
    .array(bytesOf(messages), { maxLength: 3 })
    .map((all) => all.flatMap((line) => [line, Buffer.from("\n")]));
  const cases = [{ args: [], returns: { key: [WANTED, 1.5, new Set([1, [2]])] } }];

  expect(await verdictsOn({ language, tests: { cases } }, "report", lines, 4000)).toEqual([
    "compile_error",
    "crashed",
    "failed",
  ]);
});

test("nor does one that is too deep, too long or too large a number", async () => {
  const values = [
    `${'["list",'.repeat(50_000)}0${"]".repeat(50_000)}`,
    `["int","${"f".repeat(900_000)}"]`,
    `"${"x".repeat(3e6)}"`,
    "1e999",
  ];
  const lines = fc.constantFrom(...values.map((value) => [Buffer.from(`{"type":"returned","value":${value}}\n`)]));

  expect(
    await verdictsOn({ tests: { cases: [{ args: [], returns: 1.5 }], tolerance: 0.1 } }, "report", lines, 20),
  ).toEqual(["failed"]);
});

test("no damage to a JUnit report, or to a runner's output, breaks the worker", async () => {
  const spliced = (words: string[]) =>
    fc.array(fc.constantFrom(...words), { maxLength: 12 }).map((parts) => parts.join(""));
  const xml = spliced(
    '<testsuite>|</testsuite>|<testcase name="a">|</testcase>|<failure message="&#xfffff;&#999999;"/>|<skipped/>|<![CDATA[|]]>|<!DOCTYPE a [|<!ENTITY b "&b;">|<__proto__/>|&|"|<'.split(
      "|",
    ),
  );
  const printed = spliced([
    "ok 1",
    "not ",
    " - a.test.js",
    " # SKIP",
    "\n",
    "  ",
    "error: ",
    "--- FAIL: ",
    '{"Time"',
    "✖ a (1ms)",
    "# pass 9",
    "\u001b[",
    "Ran 1 test in ",
  ]);

  const written = { tests: { command: "node --test && go test && cargo test && jest" } };
  const reports = xml.map((text) => [Buffer.from(`<testsuite>${text}</testsuite>`), Buffer.alloc(0)]);

  expect(await verdictsOn(written, "file", reports, 1500)).toContain("failed");
  expect(
    await verdictsOn(
      written,
      "stdout",
      printed.map((text) => [Buffer.from(text)]),
      1500,
    ),
  ).toContain("failed");
});
