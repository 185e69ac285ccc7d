import { expect, test } from "vitest";
import { howToGetAnEngine } from "../../src/setup/packages.js";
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
  [{ platform: "linux", isRoot: true, family: ["debian"] }, "run `tillgreen setup`"],
  [{ platform: "linux", isRoot: false, family: ["ubuntu", "debian"] }, "sudo apt-get install docker.io"],
  [{ platform: "linux", isRoot: true, family: ["fedora"] }, "sudo dnf install moby-engine"],
  [{ platform: "linux", isRoot: false, family: ["nixos"] }, "Docker Engine 20.10 or later"],
  [{ platform: "darwin", isRoot: false, family: [] }, "brew install colima"],
  [{ platform: "win32", isRoot: false, family: [] }, "WSL 2"],
] as const)("a host with no engine is told how to get one: %j", (host, advice) => {
  expect(howToGetAnEngine({ ...host, family: [...host.family] })).toContain(advice);
});

test("it never starts an engine in place of the one that DOCKER_HOST names", async () => {
  const env = { ...process.env, DOCKER_HOST: `unix://${folderWith()}/none.sock` };

  await expect(setup({ languages: ["python"], env, notify() {} })).rejects.toThrow(
    "No Docker engine answers at DOCKER_HOST",
  );
});
