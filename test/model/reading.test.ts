import { expect, test } from "vitest";
import { readReply } from "../../src/model/reading.js";
import { loadTasks } from "../../src/task/load.js";
import { briefOf } from "../../src/task/task.js";
import { addTask, proseTask, RIGHT } from "../support/tasks.js";

const [code, prose] = (await loadTasks([addTask(), proseTask()])).map(briefOf);
const json = (source: string) => JSON.stringify({ code: source });

function draftIn(text: string, brief = code!, isLoose = true) {
  const entry = readReply("generate", brief, text, isLoose);

  return entry.type === "draft" ? entry.draft.files[0].content : entry.type;
}

test.each([
  ["JSON in a fence", `Here:\n\`\`\`json\n${json(RIGHT)}\n\`\`\`\nDone.`],
  ["JSON after thoughts", `<think>Perhaps {"code": "pass"}?</think>\n${json(RIGHT)}`],
  ["code in a fence", `Here is {it}:\n\`\`\`python\n${RIGHT}\`\`\``],
  ["code alone", RIGHT],
  ["code that was escaped twice", json(RIGHT.replaceAll("\n", "\\n"))],
])("%s is a draft from a loose server, and not from one that enforces the schema", (_name, text) => {
  expect(draftIn(text).trimEnd()).toBe(RIGHT.trimEnd());
  expect(draftIn(text, code, false).trimEnd()).not.toBe(RIGHT.trimEnd());
});

test.each([
  String.raw`def add(a, b): return "a:\nb"`,
  "def add(a, b):\n    return 1\n    ",
  "const add = () => { return 1 } ",
])("code that is as it was meant stays so: %j", (source) => expect(draftIn(json(source))).toBe(source));

test.each([
  "I cannot help.",
  '{"code": """\ndef add(a, b):\n    return 1\n""", "notes": ""}',
  json("def add(a, b):\n    print("),
  "<think>def add(",
  json("```python"),
  json(""),
])("%j is no draft", (text) => expect(draftIn(text)).toBe("unusable"));

test("prose may come bare, braces and all, but broken JSON is not taken for it", () => {
  expect(draftIn('Send {"a": 1} to it.', prose)).toBe('Send {"a": 1} to it.');
  expect(draftIn('{"answer": "It is', prose)).toBe("unusable");
});

test("a judgement is found among sentences, but never guessed or picked from two", () => {
  const ruling = (score: number) => JSON.stringify({ score, is_acceptable: true, feedback: "" });
  const read = (text: string) => readReply("judge", prose!, text, true);

  expect(read(`My view:\n${ruling(2)}`)).toMatchObject({ judgement: { score: 2, findings: [] } });
  expect(read(`The draft says ${ruling(5)}, and I say ${ruling(1)}`).type).toBe("unusable");
  expect(read("SCORE: 5\nFEEDBACK: fine").type).toBe("unusable");
});
