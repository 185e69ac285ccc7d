import { z } from "zod";
import { RUN_CODE } from "../draft/assignment.js";
import { fields } from "../input/fields.js";
import { Language, LANGUAGES } from "../languages/languages.js";
import { KIND_KEYS, SUITE_KEYS } from "./suite-file.js";
import { writtenTask } from "./task-file.js";

type Schema = z.core.JSONSchema.JSONSchema;

const AMOUNT: Schema = { type: ["string", "number"], pattern: String.raw`^\s*[\d.]` };

const having = (...keys: string[]): Schema[] => keys.map((key) => ({ required: [key] }));
const ONE_KIND: Schema = { oneOf: having(...KIND_KEYS) };

const CALLS: Schema = { anyOf: having("cases") };
const NEEDS: Schema[] = [
  { anyOf: having("tests", "rubric") },
  ...["tests", "holdout"].map((suite) => ({
    anyOf: [...having("entry_point"), { properties: { [suite]: { not: CALLS } } }],
  })),
];

/** What an editor says of each key, and the type of those that the reader takes in more than one spelling. */
const HELP: Record<string, Schema & { description: string }> = {
  $schema: { description: "For editors. tillgreen ignores it" },
  id: {
    description: "Unique within a run. The default for a lone task is its file's name",
    type: ["string", "integer"],
  },
  prompt: { description: "What the model is asked for" },
  language: {
    description: "The default is python, or what a command suggests",
    anyOf: [{ enum: Language.options }, { enum: Object.values(LANGUAGES).flatMap(({ aliases }) => aliases) }],
  },
  entry_point: {
    description: "The function or class that cases and code use, or Class.method. The model is told it",
    type: "string",
  },
  prelude: { description: "Code that is in scope for the solution, such as imports. It is saved with it" },
  metadata: { description: "Any JSON. It is copied to rows, and no model sees it" },
  module: {
    description: "The name under which the tests import the solution. The default is solution",
    type: "string",
  },
  tests: { description: `Hidden from the generator: one of ${KIND_KEYS.join(", ")}`, ...ONE_KIND },
  holdout: { description: "Further tests, run once after tests pass. No model ever hears of them", ...ONE_KIND },

  reference: { description: "A solution that is known to be right, for tillgreen validate" },
  repository: { description: "What a draft is a change to. The tests are then a command" },
  path: { description: "A folder or a git repository, from the task's file" },
  commit: {
    description: "A commit, branch or tag of it. The default is its working tree",
    type: ["string", "integer"],
  },
  workdir: { description: "In place of path: where the task's image has the repository" },
  setup: { description: "How to install its dependencies, once and with the network. The default is detected" },
  limits: { description: "Of each check" },
  timeout: { description: "Such as 500ms. A bare number is seconds, and the default 10s", ...AMOUNT },
  memory: { description: "Such as 2g. The default is 512m", ...AMOUNT },
  cpus: { description: "Cores. The default is 1", ...AMOUNT },
  pids: { description: "Processes and threads. The default is 64, or 256 for a command", ...AMOUNT },
  output: { description: "How much it may print. The default is 1m", ...AMOUNT },
  image: { description: "Your own Docker image" },
  packages: { description: "From pip or npm, installed once into a cached image" },
  writes: { description: "The files, folders and globs that a draft may write" },
  rubric: { description: "For a judge, beside tests or in their place" },
  criteria: { description: "What a good answer must do" },
  min_score: { description: "The score to reach, from 1 to 5", type: "integer", minimum: 1, maximum: 5, default: 4 },
  system: { description: "Your own system prompts, in place of ours" },
  generator: { description: "For the model that writes" },
  critic: { description: "For the model that explains a failure" },
  judge: { description: "For the model that scores" },
  research: { description: "Lets an Anthropic generator search and fetch" },
  allowed_domains: { description: "The only sites that it may reach, such as docs.python.org" },
  max_uses: {
    description: "The most searches, and fetches, in one request",
    type: "integer",
    minimum: 1,
    maximum: 100,
    default: 5,
  },
  tools: {
    description: "run_code lets the generator try scratch programs",
    anyOf: [{ const: RUN_CODE }, { type: "array", items: { const: RUN_CODE } }],
  },
};

/** One item may stand for a list of one. */
const LISTS = ["criteria", "allowed_domains"];

/** The JSON Schema of a task file, for editors. The keys are the reader's own. It throws if one has no help. */
export function taskJsonSchema(): string {
  const suite = fields(SUITE_KEYS).partial().optional();
  const { $schema, ...task } = z.toJSONSchema(writtenTask.extend({ tests: suite, holdout: suite }), {
    io: "input",
    target: "draft-7",
    unrepresentable: "any",
  });
  const one = { $ref: "#/definitions/task" };

  const schema = {
    $schema,
    title: "A tillgreen task, or a list of them",
    if: { type: "array" },
    // oxlint-disable-next-line unicorn/no-thenable -- a keyword of JSON Schema
    then: { type: "array", items: one },
    else: one,
    definitions: { task: { ...withHelp(task), allOf: NEEDS } },
  };
  return `${JSON.stringify(schema, null, 2)}\n`;
}

function withHelp(schema: Schema): Schema {
  if (!schema.properties) return schema;

  const described = Object.entries(schema.properties).map(([key, given]) => {
    if (typeof given === "object" && key in SUITE_KEYS) return [key, given];

    const help = HELP[key];
    if (!help || typeof given !== "object") throw new TypeError(`the key ${key} has no help`);
    if (help.type ?? help.anyOf) return [key, help];

    return [key, LISTS.includes(key) ? { ...help, anyOf: [given, given.items] } : { ...help, ...withHelp(given) }];
  });

  return { ...schema, properties: Object.fromEntries(described) };
}
