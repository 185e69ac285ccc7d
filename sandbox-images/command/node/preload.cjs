// Loaded into every Node process of a command. It knows a runner by its code, as that starts, and never by a name.

const { isMainThread } = require("node:worker_threads");

require("./exit-guard.cjs").guardExit();

// The results of a file that `node --test` has started reach us through that process.
if (process.env.NODE_TEST_CONTEXT !== undefined) process.env.TILLGREEN_IN_RUNNER = "1";

if (isMainThread && process.env.TILLGREEN_REPORTS && !process.env.TILLGREEN_IN_RUNNER) {
  require("./node-test.cjs").watchNodeTest();
  require("./vitest.cjs").watchVitest();
  watchRequire();
  keepShimsFirst();
}

function watchRequire() {
  const Module = require("node:module");
  const { withOurReporter } = require("./jest.cjs");
  const { watchMocha } = require("./mocha.cjs");
  const load = Reflect.get(Module, "_load");

  Reflect.set(Module, "_load", (/** @type {[string, NodeJS.Module | undefined]} */ ...given) => {
    const [request, parent] = given;
    const loaded = load.apply(Module, given);

    if (/(^|\/)mocha(\.c?js)?$/.test(request)) watchMocha(loaded);

    return request === "jest-config" && parent?.filename?.includes("/@jest/core/") ? withOurReporter(loaded) : loaded;
  });
}

/** The scripts of a package need the shims, which ours has taken off PATH, and Yarn puts a `node` of its own first. */
function keepShimsFirst() {
  const { prototype } = require("node:child_process").ChildProcess;
  const spawn = Reflect.get(prototype, "spawn");
  const shims = `${process.env.TILLGREEN_REPORTS}/shims`;

  Reflect.set(
    prototype,
    "spawn",
    /**
     * @this {unknown}
     * @param {{ envPairs?: string[] }} options
     */
    function (options) {
      const isScript = options.envPairs?.some((pair) => pair.startsWith("npm_lifecycle_event="));

      if (isScript && !process.env.TILLGREEN_IN_RUNNER) {
        options.envPairs = options.envPairs?.map((pair) => pair.replace(/^PATH=/, () => `PATH=${shims}:`));
      }

      return spawn.call(this, options);
    },
  );
}
