import { defineConfig } from "vitest/config";

const common = {
  setupFiles: ["test/support/environment.ts"],
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

/** These are quick, and need no container, Redis or browser. */
const UNIT = [
  "test/{task,loop}/*.test.ts",
  "test/record/{misses,reports,seek,statistics}.test.ts",
  "test/check/{compare,contradictions,command-results,planning}.test.ts",
  "test/fix/{workspace,tree}.test.ts",
  "test/{model/reading,sandbox/throttle,manual/text,manual/layers}.test.ts",
];

export default defineConfig({
  test: {
    // Each file keeps containers busy, and verdicts about time should not depend on a crowd of them.
    maxWorkers: 2,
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
          exclude: ["test/data/**", "test/slow/**", "test/load/**", "test/compose/**", "test/vm/**", ...UNIT],
        },
      },
      { test: { ...common, name: "slow", include: ["test/slow/*.test.ts"], testTimeout: 600_000 } },
      { test: { ...common, name: "load", include: ["test/load/*.test.ts"], testTimeout: 600_000 } },
      { test: { ...common, name: "compose", include: ["test/compose/*.test.ts"], testTimeout: 900_000 } },
      {
        test: { ...common, name: "vm", include: ["test/vm/*.test.ts"], testTimeout: 1_800_000, hookTimeout: 1_800_000 },
      },
      { test: { ...common, name: "data", include: ["test/data/*.test.ts"], testTimeout: 900_000 } },
    ],
  },
});
