import { defineConfig } from "vitest/config";

const common = {
  setupFiles: ["test/support/environment.ts"],
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

/** These are quick, and need no container, Redis or browser. */
const UNIT = [
  "test/{task,loop}/*.test.ts",
  "test/record/{groups,misses,reports,resumption,seek,statistics}.test.ts",
  "test/check/{compare,contradictions,command-results,planning,text-compare}.test.ts",
  "test/fix/{workspace,tree}.test.ts",
  "test/repository/{loading,names,writer}.test.ts",
  "test/{model/reading,sandbox/throttle,server/waiting,worker/rate-meter,manual/text,manual/layers}.test.ts",
];

/** These take more than about half a minute each, so `npm test` leaves them to `npm run test:slow`. */
const SLOW = [
  "test/slow/*.test.ts",
  "test/check/{adapters,differential,everyday,forgery-javascript,javascript,witnesses,attacks/attacks}.test.ts",
  "test/fix/{agents,cheats,command,model,truth}.test.ts",
  "test/repository/{images,tasks}.test.ts",
  "test/{cli/commands,manual/examples,model/recovery,package/tarball,queue/redis,web/{pages,live},worker/worker}.test.ts",
  "test/session/*.test.ts",
  "test/{model/chat,run/large,sandbox/pool}.test.ts",
  "test/run/{checkers,generation}.test.ts",
  "test/{run/crash,run/shared,sandbox/builds,sandbox/reuse,server/api,server/batch,server/large,server/run-code}.test.ts",
];

export default defineConfig({
  test: {
    // Three keep two cores busy. Each file runs containers, and tests about time should not depend on a crowd of them.
    maxWorkers: 3,
    projects: [
      {
        test: {
          ...common,
          name: "unit",
          include: UNIT,
          isolate: false,
          env: { DOCKER_HOST: "unix:///no/engine.sock" },
        },
      },
      {
        test: {
          ...common,
          name: "product",
          include: ["test/**/*.test.ts"],
          exclude: ["test/{data,load,compose,vm}/**", ...UNIT, ...SLOW],
        },
      },
      { test: { ...common, name: "slow", include: SLOW, testTimeout: 600_000 } },
      {
        test: {
          ...common,
          name: "firefox",
          include: ["test/web/{layout,runs,samples,story}.test.ts"],
          env: { TILLGREEN_TEST_BROWSER: "firefox" },
        },
      },
      {
        test: {
          ...common,
          name: "load",
          include: ["test/load/*.test.ts"],
          testTimeout: 600_000,
          // These overload the machine on purpose, so they run last and one at a time.
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
        },
      },
      { test: { ...common, name: "compose", include: ["test/compose/*.test.ts"], testTimeout: 900_000 } },
      {
        test: { ...common, name: "vm", include: ["test/vm/*.test.ts"], testTimeout: 1_800_000, hookTimeout: 1_800_000 },
      },
      { test: { ...common, name: "data", include: ["test/data/*.test.ts"], testTimeout: 900_000 } },
    ],
  },
});
