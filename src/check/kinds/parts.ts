import { availableParallelism } from "node:os";
import { resolve } from "node:path";
import { z } from "zod";
import { Assignment } from "../../draft/assignment.js";
import { problemWithPaths } from "../../draft/paths.js";
import { readStoredFiles, storedFile, type StoredFile } from "../../draft/stored-files.js";
import { messageOf } from "../../errors.js";
import { words } from "../../input/fields.js";
import type { Path } from "../../input/file-record.js";
import { isFolder } from "../../input/files.js";
import { GIB, MIB, quantity, showSize } from "../../input/quantity.js";
import { diskSpace } from "../../sandbox/docker/restrictions.js";
import { DEFAULT_LIMITS, Limits } from "../../sandbox/limits.js";
import type { Role } from "../../sandbox/sandbox.js";
import type { SuiteReading, SuiteTrust } from "./kind.js";

// What several kinds of test have in common.

export const tolerance = quantity("a number that is 0 or more, such as 1e-6", (amount) => amount >= 0)
  .default(0)
  .describe("By how much floats may differ, in cases and stdio");

/** Text by path. A file whose name is a number makes YAML's mapping a Map. */
export const textsByPath = z.preprocess(
  (given) => (given instanceof Map ? Object.fromEntries(given) : given),
  z.record(z.string(), z.string()),
);

export const files = z
  .union([words, textsByPath], "must name a folder, or map each path to its text")
  .optional()
  .describe("The files that code or a command needs: a folder, or each file's text by its path");

/** The limits of what is run to examine tests, which is no candidate's code. */
export const INSPECTION_LIMITS = { ...DEFAULT_LIMITS, timeout: 300, memory: 2 * GIB, output: 64 * MIB };

export const VALUES_STAY_OUTSIDE: SuiteTrust = {
  trust: "sealed",
  reason: "the expected values never enter the container",
};

/** The room that is kept free for the draft, and for the rest of the job file that holds the tests. */
const SPARE_BYTES = 128 * 1024;

export function readTestFiles(reading: SuiteReading): StoredFile[] | undefined {
  const { folder } = reading;
  const { files: written } = reading.parse({ files });
  let stored: StoredFile[] | undefined;

  if (typeof written === "string") {
    if (folder === undefined) throw reading.refuse("names a folder. Map each path to its text", "files");

    const path = resolve(folder, written);
    if (!isFolder(path))
      throw reading.refuse(`${path} is not a folder. Name one, or map each path to its text`, "files");
    stored = readUnder(reading, ["files"], () => readStoredFiles(path, ""));
  } else if (written) {
    stored = Object.entries(written).map(([path, content]) => storedFile(path.replace(/^\.\//, ""), content));
  }

  const bad = problemWithPaths(stored?.map(({ path }) => path) ?? []);
  if (bad) throw reading.refuse(`${JSON.stringify(bad.path)} ${bad.problem}`, "files");

  return stored;
}

/** Reads what a key names, and blames that key for a failure. */
export function readUnder<Content>(reading: SuiteReading, key: Path, read: () => Content): Content {
  try {
    return read();
  } catch (error) {
    throw reading.refuse(messageOf(error), ...key);
  }
}

export function assertLeavesRoom(
  reading: SuiteReading,
  stored: readonly StoredFile[],
  writes: readonly string[],
): void {
  if (writes.every((entry) => stored.some(({ path }) => path === entry))) {
    throw reading.refuse(
      `its files include ${writes.join(", ")}, and tests win over a draft, so no draft would count. Take that out`,
    );
  }
}

export function importInstructions({ entry_point }: Pick<Assignment, "entry_point">): string {
  const what = entry_point.includes(".") ? "The entry point is a method. Define its class" : "Define the entry point";

  return (
    "The tests import the file. " +
    (entry_point && `${what} at its top level, under exactly that name. `) +
    "It must do nothing when imported: no example calls, no printing, no reading of input."
  );
}

/** Why tests of this size do not fit in the container, if they do not. That must not be held against a candidate. */
export function problemWithRoom(bytes: number, limits: Limits, role: Role): string | undefined {
  return bytes + SPARE_BYTES > diskSpace(limits)[role]
    ? `are too large for a memory limit of ${showSize(limits.memory)}, so raise limits.memory`
    : undefined;
}

/** Works on as many items at once as there are cores. Nothing is still going when it rejects. */
export async function mapOnAllCores<Item, Mapped>(
  items: readonly Item[],
  map: (item: Item) => Promise<Mapped>,
): Promise<Mapped[]> {
  const mapped: Mapped[] = [];
  const queue = items.entries();
  const work = async (): Promise<void> => {
    for (const [index, item] of queue) mapped[index] = await map(item);
  };

  const settled = await Promise.allSettled(Array.from({ length: availableParallelism() }, work));
  for (const each of settled) if (each.status === "rejected") throw each.reason;

  return mapped;
}
