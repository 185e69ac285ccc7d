import { types } from "node:util";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { TestsPeer } from "../../../sandbox-images/node/adapter/tests-peer.js";
import { JAVASCRIPT_MESSAGES, mutantsOf, SCALE, SEED, WANTED } from "./frames.js";

// The decoder in the tests' process, with a list of messages in place of its socket.

const incoming = vi.hoisted((): unknown[] => []);

vi.mock("../../../sandbox-images/node/adapter/wire.js", () => ({
  Wire: class {
    socket = { unref() {}, ref() {} };
    send = (message: unknown) => void JSON.stringify(message);
    take() {}
    wait: () => unknown;

    constructor(_onIdleFrames: unknown, abandon: (why: string) => never) {
      this.wait = () => (incoming.length > 0 ? incoming.shift() : abandon("closed"));
    }
  },
}));

const FORBIDDEN = new Set<unknown>([globalThis, process, Function, Object.prototype, Function.prototype]);

function outcomeOf(messages: unknown[]): string {
  const peer: TestsPeer = new TestsPeer(
    {
      mention: () => true,
      isSolutionModule: () => false,
      define: () => false,
      solutionThrew() {},
      handedOver() {},
      quotesSource: () => false,
      callBack: (_callback, make) => make(),
      interrupted(how, problem = "") {
        peer.fate ??= { how, problem };
        throw new Error("the process would end here");
      },
    },
    { methods: null, learn: false, most_crossings: null },
  );

  // In the tests' process a stray rejection fails the check. Here it would fail this test.
  const resolve = peer.objects.resolve.bind(peer.objects);
  peer.objects.resolve = (...args) => {
    const value = resolve(...args);
    if (types.isPromise(value)) value.catch(() => {});
    return value;
  };

  incoming.splice(0, Infinity, ["returned", 0, [["function", 0, ["f"], 0]], []], ...messages);
  const f = peer.fetch("f") as Function;

  let result: unknown;
  try {
    result = f([1], () => 1);
  } catch {
    return peer.fate?.how ?? "raised";
  }

  if (FORBIDDEN.has(result) || [...FORBIDDEN].some((value) => peer.objects.handedOut(value))) return "escaped";
  return result === WANTED ? "passed" : "returned";
}

test("the samples are well formed, and the right answer would pass", () => {
  expect(
    JAVASCRIPT_MESSAGES.map((message) => outcomeOf([message])).filter((outcome) => outcome === "broken"),
  ).toHaveLength(1);
  expect(outcomeOf([["returned", 1, [WANTED], []]])).toBe("passed");
});

test("every message ends in a value, an error or a broken wire, and changes nothing of the tests' process", () => {
  const builtins = () =>
    [Object, Array, Function, Error, Map].flatMap((kind) => [kind, kind.prototype]).map(Reflect.ownKeys);
  const before = builtins();

  const inputs = fc.sample(fc.array(mutantsOf(JAVASCRIPT_MESSAGES), { minLength: 1, maxLength: 3 }), {
    seed: SEED,
    numRuns: 20_000 * SCALE,
  });

  expect([...new Set(inputs.map(outcomeOf))].toSorted()).toEqual(["broken", "closed", "raised", "refused", "returned"]);
  expect(builtins()).toEqual(before);
});
