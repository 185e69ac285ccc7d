import * as fc from "fast-check";

// What a hostile candidate might send: messages that are nearly right, so that they get deep into a decoder.

export const SEED = Number(process.env.TILLGREEN_FUZZ_SEED ?? 4);
export const SCALE = Number(process.env.TILLGREEN_FUZZ_SCALE ?? 1);

/** The answer that the tests want. No frame holds it. */
export const WANTED = "wanted-731001";

const WORDS = [
  "__proto__ constructor prototype toString valueOf then length __class__ __globals__ eval exit Function Object Error",
  "TypeError ValueError SystemExit StopIteration builtins os nan -0 ff 7fffffffffffffffff O f8 i ( a* class same",
  "call get set keys getattr setattr delete show coerce plain next fields hole",
].flatMap((words) => words.split(" "));

const scalar = fc.oneof(
  { weight: 6, arbitrary: fc.integer({ min: -1, max: 4 }) },
  { weight: 4, arbitrary: fc.constantFrom(...WORDS) },
  { weight: 2, arbitrary: fc.constantFrom(null, true, false, "", 0.5, 1e308, 2 ** 53, "\ud800", [], {}) },
);

/** A well-formed message with one or two of its parts replaced, dropped, doubled or taken from another message. */
export function mutantsOf(samples: unknown[]): fc.Arbitrary<unknown> {
  const partsOf = (value: unknown): unknown[] => [value, ...(Array.isArray(value) ? value.flatMap(partsOf) : [])];
  const replacement = fc.oneof(scalar, fc.constantFrom(...samples.flatMap(partsOf)));
  const change = fc.tuple(fc.nat(), fc.nat(), fc.nat(5), replacement);

  return fc
    .tuple(fc.constantFrom(...samples), fc.array(change, { minLength: 1, maxLength: 2 }))
    .map(([sample, changes]) => {
      const mutant = JSON.parse(JSON.stringify(sample));

      for (const [whichList, whichItem, how, value] of changes) {
        const lists = partsOf(mutant).filter((part) => Array.isArray(part));
        const list = lists[whichList % lists.length]!;
        const at = whichItem % (list.length || 1);

        list.splice(at, how === 0 ? 0 : 1, ...(how === 1 ? [] : [structuredClone(value)]));
      }

      return mutant;
    });
}

/** A message's bytes, now and then damaged. */
export function bytesOf(messages: fc.Arbitrary<unknown>): fc.Arbitrary<Buffer> {
  return fc.tuple(messages, fc.nat(19), fc.nat(), fc.nat(255)).map(([message, how, at, byte]) => {
    const bytes = Buffer.from(JSON.stringify(message));

    if (how === 1) bytes[at % bytes.length] = byte;
    return how === 2 ? bytes.subarray(0, at % bytes.length) : bytes;
  });
}

const pythonError = [
  "error",
  ["tuple", ["Bad", "", "ValueError", ["tuple", []]]],
  "no",
  ["tuple", ["no"]],
  ["dict", [], ["code", 1]],
  "",
];

/** Answers to a call whose arguments were a list, numbered 0, and a function. */
export const PYTHON_MESSAGES = [
  ...[
    [
      "list",
      [],
      [
        1,
        ["same", 1],
        [
          "tuple",
          [
            ["int", "ff"],
            ["float", "nan"],
            ["bytes", ["00"]],
          ],
        ],
      ],
    ],
    ["defaultdict", [["class", "list"]], ["a", ["converted", ["set", [], [1]]]]],
    ["ndarray", ["<f8", ["tuple", [1]]], [["bytes", ["0000000000000000"]]]],
    ["namedtuple", ["P", ["tuple", ["x"]], 1]],
    ["Match", [["Pattern", ["a*", 32]], "aa", 0, 2, ["tuple", [["tuple", [0, 2]]]]]],
    [
      "tuple",
      [
        ["Decimal", ["1.5"]],
        ["Fraction", [1, 2]],
        ["range", [0, 3, 1]],
        ["date", ["2020-01-01"]],
      ],
    ],
    ["mine", 1, "f", ["Box", "object"], ["call", "next", "len", "add"]],
    ["yours", 0],
    ["error_class", pythonError[1]],
  ].map((value) => ["returned", value, []]),
  ["returned", null, [[0, [2, 3]]]],
  ["raised", pythonError, []],
  [
    "ask",
    "call",
    [
      ["yours", 0],
      ["tuple", [1]],
      ["tuple", []],
    ],
  ],
  ["ask", "getattr", [["yours", 0], "name"]],
];

/** The same, where the call is ask number 1. */
export const JAVASCRIPT_MESSAGES = [
  ...[
    ["bigint", "-ff"],
    ["number", "NaN"],
    ["well_known", "iterator"],
    ["builtin", "Map"],
    ["symbol", 1, "s"],
    ["function", 1, ["g"], 2],
    ["object", 1, ["Box"]],
    ["promise", 1],
    ["yours", 0],
    ["error_class", 1, ["TypeError", "Bad"]],
    ["builtin_error", ["TypeError"]],
  ].map((value) => ["returned", 1, [value], []]),
  ...[
    ["Object", [], false, ["a", ["data", 1], "valueOf", ["function", 1, [""], 0]]],
    ["Array", [], true, [1, ["well_known", "hole"], ["undefined"]]],
    ["match", [], false, [0, "a", ["undefined"], "a"]],
    ["Map", [], false, [1, ["data", 0]]],
    ["Date", [], false, [0]],
    ["RegExp", ["a*", "g"], false, [0]],
    ["Float64Array", [8], false, ["AAAA"]],
  ].map((row) => ["returned", 1, [["data", 1]], [[1, ...row]]]),
  ["returned", 1, [null], [[0, "Array", [], false, [2, 3]]]],
  ["raised", 1, [["error", 1, ["RangeError", "Bad"], "", ["message", "no"], ["code", 1]]], []],
  ["ask", 0, ["call", ["yours", 0], ["undefined"], 1], []],
  ["ask", 0, ["get", ["yours", 0], "name"], []],
  ["fulfilled", 1, [1], []],
  ["drained", 0, [], []],
];
