import { cpSync } from "node:fs";
import { join } from "node:path";
import type { Page } from "playwright-core";
import { expect } from "vitest";
import { region } from "./browser.js";
import { server } from "./cluster.js";
import { folderWith, read } from "./files.js";

export const NO_ENGINE_OR_REDIS = { DOCKER_HOST: "unix:///no/engine.sock", PATH: "/no/programs" };

export function idOf(dir: string): string {
  return JSON.parse(read(dir, "run.json")).id;
}

/** Serves copies of run folders under these names, as on a machine that has no engine and no Redis. */
export async function viewerOf(dirs: Record<string, string>) {
  const runs = folderWith();
  for (const [name, dir] of Object.entries(dirs)) cpSync(dir, join(runs, name), { recursive: true });

  return { ...(await server(["--runs", runs], NO_ENGINE_OR_REDIS)), runs };
}

/** An assertion on the first column of a table, which waits for it to hold. */
export function expectTasks(page: Page, table = "Samples") {
  return expect.poll(() => region(page, table).locator("a.cover").allInnerTexts(), { timeout: 30_000, interval: 20 });
}
