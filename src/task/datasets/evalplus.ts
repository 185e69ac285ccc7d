import { z } from "zod";
import type { CodeSuite } from "../../check/code/suite.js";
import { stringifyExactJson } from "../../input/exact-json.js";
import { words } from "../../input/fields.js";
import { GIB, MIB } from "../../input/quantity.js";
import { Float } from "../../input/value.js";
import { DEFAULT_LIMITS } from "../../sandbox/limits.js";
import { entryPoint } from "../task-file.js";
import type { Dataset, DatasetTask, RowReading } from "./dataset.js";
import { warningAboutOriginal } from "./evalplus-original.js";
import { preambleOf } from "./humaneval.js";

const inputs = z.array(z.array(z.unknown()));

const Row = z.object({
  prompt: words,
  entry_point: entryPoint,
  canonical_solution: words,
  base_input: inputs.min(1, "is empty"),

  // One task of MBPP+ has {} here.
  plus_input: z.union([inputs, z.strictObject({}).transform(() => [])], "must be a list of lists of arguments"),
  atol: z.preprocess((given) => (given instanceof Float ? given.value : given), z.number().min(0)).default(0),
});

/** The time limit is for each input. Its harness gives a task a minute in all, and here the reference has to run too. */
const LIMITS = { ...DEFAULT_LIMITS, timeout: 4, memory: 4 * GIB, output: 16 * MIB };
const SECONDS_IN_ALL = 120;

/** Where a base model goes on to try its program out, or to the next problem. */
const AFTER_A_PROGRAM = ['\n"""', "\nassert", "\nprint(", "\nif __name__"];

/** Some of its added inputs have results of a gigabyte, which take seconds to make and cannot cross the seal. */
const TOO_LARGE = "Mbpp/255";

/** Their results may be match objects, of which only being None counts. */
const MATCHING = /^Mbpp\/(737|787|794)$/;

/** EvalPlus's own files, which hold inputs and no results. The base inputs are the tests, and the added ones the holdout. */
export const evalPlus: Dataset = {
  name: "evalplus",
  title: "EvalPlus",
  matches: (row) => "plus_input" in row || "base_input" in row,
  idKeys: ["task_id"],
  content: [...Object.keys(Row.shape), "test", "contract", "assertion"],
  toTask: readEvalPlus,
  warningAbout: warningAboutOriginal,
};

function readEvalPlus({ id, parse, isHoldout }: RowReading): DatasetTask {
  const { prompt, entry_point, canonical_solution, base_input, plus_input, atol } = parse(Row);

  // MBPP's prompt is a docstring, and its solutions are whole programs.
  const isCode = new RegExp(`^def +${entry_point}\\b`, "m").test(prompt);
  const reference = (isCode ? prompt : "") + canonical_solution;

  const suiteOf = (given: unknown[][]): CodeSuite => {
    const trust = id === TOO_LARGE && given !== base_input ? "shared" : "sealed";

    // JSON's strings are Python's too.
    const [task, name, code, json] = [id, entry_point, reference, stringifyExactJson(given)].map((text) =>
      JSON.stringify(text),
    );
    const call = `${entry_point}(*_arguments)`;

    return {
      kind: "code",
      code: [
        "import tillgreen_adapter.evalplus as _evalplus",
        `_trials = _evalplus.trials(${task}, ${name}, ${code}, ${atol}, ${json})`,
        "for _arguments, _expected in _trials:",
        `    assert ${MATCHING.test(id) ? `_evalplus.found(${call})` : call} == _expected`,
      ].join("\n"),
      trust,
      dataset: "EvalPlus",
      all_laps: SECONDS_IN_ALL,

      // Each input is a copy, and each result is looked at once.
      plan: {
        trust,
        reason: trust === "sealed" ? "it is from EvalPlus" : "its results are too large to cross the seal",
        tests: ["the inputs"],
        literal: true,
        classes: [],
        methods: null,
      },
    };
  };

  return {
    prompt,
    language: "python",
    entry_point,
    prompt_is_code: isCode,
    continuation: isCode ? undefined : { stops: AFTER_A_PROGRAM, open_braces: 0 },
    preamble: isCode ? preambleOf(prompt, entry_point) : "",
    tests: suiteOf(isHoldout ? [...base_input, ...plus_input] : base_input),
    holdout: suiteOf(plus_input.length > 0 ? plus_input : base_input),
    reference,
    limits: id === TOO_LARGE ? { ...LIMITS, timeout: 30 } : LIMITS,
  };
}
