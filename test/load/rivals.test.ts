import { spawn } from "node:child_process";
import { availableParallelism } from "node:os";
import { describe, expect, onTestFinished, test } from "vitest";
import { checkAgainst, engine, image } from "../support/docker.js";
import { WHOLE } from "../support/size.js";

const ONE = { cases: [{ args: [], returns: 1 }] };
const RIVALS = 3 * availableParallelism();

/** Three busy rivals for each core. The scheduler shares a core by container first, so both kinds are tried. */
const CROWDS = {
  async processes() {
    for (let count = 0; count < RIVALS; count++) {
      const rival = spawn("sh", ["-c", "while :; do :; done"], { detached: true });
      onTestFinished(() => void rival.kill("SIGKILL"));
    }
  },

  async containers() {
    for (let count = 0; count < RIVALS; count++) {
      const Cmd = ["timeout", "300", "sh", "-c", "while :; do :; done"];
      const rival = await engine.createContainer({
        Image: image,
        Cmd,
        NetworkDisabled: true,
        HostConfig: { NetworkMode: "none" },
      });

      onTestFinished(() => rival.remove({ force: true }));
      await rival.start();
    }
  },
};

const LANGUAGES = {
  python: {
    work: "def f():\n    for _ in range(6 * 10 ** 7): pass\n    return 1",
    code: "assert f() == 1",
    sleep: "import time\ndef f(): time.sleep(600)",
    spin: "def f():\n    while True: pass",
  },
  javascript: {
    work: "function f() { let x = 1; for (let i = 0; i < 3e8; i++) x = (x * 31 + i) | 0; return x ? 1 : 1 + x }",
    code: "assert.equal(await f(), 1)",
    sleep: "const f = () => new Promise((resolve) => setTimeout(resolve, 6e5))",
    spin: "function f() { for (;;); }",
  },
};

describe.each(Object.entries(CROWDS))("among busy %s", (kind, gather) => {
  const languages = Object.entries(LANGUAGES).filter(
    ([name]) => WHOLE || (name === "python") === (kind === "processes"),
  );

  test.each(languages)(
    "%s: what needs 60% of its limit passes, and what never ends does not",
    async (language, { work, code, sleep, spin }) => {
      const alone = await checkAgainst({ code }, work, { language, limits: { timeout: 60 } });
      const fields = { language, limits: { timeout: alone.seconds / 0.6 } };
      await gather();

      const started = performance.now();
      expect(await checkAgainst({ code }, work, fields)).toMatchObject({ feedback: "", verdict: "passed" });

      // By the clock on the wall it would have failed.
      expect((performance.now() - started) / 1000).toBeGreaterThan(fields.limits.timeout);

      expect((await checkAgainst(ONE, work, fields)).verdict).toBe("passed");
      for (const endless of [sleep, spin]) {
        expect((await checkAgainst({ code }, endless, { language, limits: { timeout: 0.5 } })).verdict).toBe("timeout");
      }
    },
  );
});
