import { expect, test } from "vitest";
import { setup } from "../../src/setup/setup.js";
import { tillgreen } from "../support/cli.js";
import { folderWith } from "../support/files.js";

test("with nothing to do, it does nothing", async () => {
  const steps: string[] = [];
  await setup({ languages: ["python"], env: process.env, notify: (step) => steps.push(step) });

  expect(steps).toEqual([]);
  expect(await tillgreen(["setup"], { cwd: folderWith() })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("ready"),
  });
});

test.each([
  [{ platform: "linux", isRoot: false, family: ["ubuntu", "debian"] }, "sudo apt-get install redis-server"],
  [{ platform: "linux", isRoot: true, family: ["fedora"] }, "sudo dnf install valkey"],
  [{ platform: "darwin", isRoot: false, family: [] }, "brew install redis"],
] as const)("where it may not install, it says what to: %j", async (host, advice) => {
  const env = { ...process.env, PATH: folderWith() };

  await expect(
    setup({ languages: ["python"], env, notify() {}, host: { ...host, family: [...host.family] } }),
  ).rejects.toThrow(advice);
});

test("it never starts an engine in place of the one that DOCKER_HOST names", async () => {
  const env = { ...process.env, DOCKER_HOST: `unix://${folderWith()}/none.sock` };

  await expect(setup({ languages: ["python"], env, notify() {} })).rejects.toThrow(
    "No Docker engine answers at DOCKER_HOST",
  );
});
