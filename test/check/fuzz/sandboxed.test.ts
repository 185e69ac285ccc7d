import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { exec } from "../../../src/index.js";
import { checkAgainst, js, py } from "../../support/docker.js";
import { bytesOf, JAVASCRIPT_MESSAGES, mutantsOf, PYTHON_MESSAGES, SCALE, SEED, WANTED } from "./frames.js";

function framed(payload: Buffer): Buffer {
  const length = Buffer.alloc(4);
  length.writeUInt32BE(payload.length);

  return Buffer.concat([length, payload]);
}

/** The decoder in the tests' process, fed a line of hexadecimal at a time in place of its socket. */
const PYTHON_DRIVER = py`
  import contextlib, io, os, sys, types
  sys.path.insert(0, "/opt/tillgreen/python")
  os.dup2(os.open(os.devnull, os.O_RDWR), 4)
  from tillgreen_adapter.assertions import Watch
  from tillgreen_adapter.tests_peer import TestsPeer

  RULES = {"classes": [], "methods": None, "learn": False, "most_crossings": None}

  class Ended(BaseException): pass
  def end(why, _problem): raise Ended(why)

  def outcome_of(frames):
      peer = TestsPeer(RULES, Watch(contextlib.nullcontext), end, contextlib.nullcontext)
      peer.incoming = io.BytesIO(frames)
      function = peer.objects.stand_in(0, "f", ["function"], ["call"])
      try:
          result = function([1], lambda *_: 1)
      except Ended as why:
          return str(why)
      except Exception as error:
          return "raised" if "__tillgreen_traceback__" in vars(error) else f"leaked {error!r}"
      if isinstance(result, (types.ModuleType, types.BuiltinFunctionType)) or len(peer.objects.ours) > 1:
          return "escaped"
      return "passed" if result.__class__ is str and result == "${WANTED}" else "returned"

  print(*sorted({outcome_of(bytes.fromhex(line)) for line in sys.stdin}))`;

async function pythonOutcomes(inputs: Buffer[][]) {
  const stdin = inputs.map((frames) => `${Buffer.concat(frames.map(framed)).toString("hex")}\n`).join("");
  const { stdout, stderr } = await exec({ code: PYTHON_DRIVER }, { stdin, timeout: 100 * SCALE });

  return stdout.trim() || stderr;
}

test("Python: the samples are well formed, and the right answer would pass", async () => {
  const inputs = [...PYTHON_MESSAGES, ["returned", WANTED, []]].map((message) => [
    Buffer.from(JSON.stringify(message)),
  ]);

  expect(await pythonOutcomes(inputs)).toBe("closed passed raised returned");
});

test("Python: every frame ends in a value, an error or a broken wire", async () => {
  const frames = fc.array(bytesOf(mutantsOf(PYTHON_MESSAGES)), { minLength: 1, maxLength: 3 });

  expect(await pythonOutcomes(fc.sample(frames, { seed: SEED, numRuns: 20_000 * SCALE }))).toBe(
    "broken closed raised returned",
  );
});

describe.concurrent("whole checks, whose tests catch what they can", () => {
  const sample = (messages: unknown[]) =>
    fc
      .sample(bytesOf(mutantsOf(messages)), { seed: SEED, numRuns: 10 * SCALE })
      .map((bytes) => framed(bytes).toString("hex"));

  test.each(sample(PYTHON_MESSAGES))("Python %#", async (frame) => {
    const code = `try: got = f([1], lambda *_: 1)\nexcept BaseException: got = None\nassert got == "${WANTED}"`;
    const solution = `import os\ndef f(*_):\n    os.write(4, bytes.fromhex("${frame}"))\n    os._exit(0)`;

    expect(["failed", "crashed"]).toContain((await checkAgainst({ code }, solution)).verdict);
  });

  test.each(sample(JAVASCRIPT_MESSAGES))("JavaScript %#", async (frame) => {
    const code = `let got\ntry { got = await f([1], () => 1) } catch {}\nassert(got == "${WANTED}")`;
    const solution = js`function f() { require("fs").writeSync(4, Buffer.from("${frame}", "hex")); process.exit(0) }`;

    expect(["failed", "crashed"]).toContain((await checkAgainst({ code }, solution, { language: "js" })).verdict);
  });
});
