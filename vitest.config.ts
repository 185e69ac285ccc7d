import { defineConfig } from "vitest/config";

const common = {
  setupFiles: ["test/support/environment.ts"],
  testTimeout: 120_000,
  hookTimeout: 120_000,
};

export default defineConfig({
  test: {
    // Each file keeps containers busy, and verdicts about time should not depend on a crowd of them.
    maxWorkers: 2,
    projects: [
      {
        test: {
          ...common,
          name: "product",
          include: ["test/**/*.test.ts"],
          exclude: ["test/data/**", "test/slow/**", "test/compose/**"],
        },
      },
      { test: { ...common, name: "slow", include: ["test/slow/*.test.ts"], testTimeout: 600_000 } },
      { test: { ...common, name: "compose", include: ["test/compose/*.test.ts"], testTimeout: 900_000 } },
      { test: { ...common, name: "data", include: ["test/data/*.test.ts"], testTimeout: 900_000 } },
    ],
  },
});
