// A lock of the kernel's on a file in the folder. It dies with its owner, and holds against any process that sees the
// folder, also from another container.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:fs";
import { type FileHandle, open, stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { codeOf, messageOf, TillgreenError } from "../errors.js";
import { PRIVATE_FILE } from "./permissions.js";
import { findProgram } from "./programs.js";

/** It is never removed, since another process may have it open. It is empty once its owner has let go. */
export const LOCK_FILE = ".lock";

/** Where a file can be locked as it is opened: O_EXLOCK, and libuv's flag of the same meaning. */
const LOCKING_FLAGS: Partial<Record<NodeJS.Platform, number>> = {
  darwin: 0x20 | constants.O_NONBLOCK,
  win32: 0x10000000,
};
const LOCKING_FLAG = LOCKING_FLAGS[process.platform];

/** A process that only asks whether a folder is locked holds the lock for a moment. */
const TRIES = 10;
const BETWEEN_TRIES_MS = 25;

export interface Lock {
  release(): Promise<void>;
}

/** Makes this process a folder's one writer. `what` names the folder to the user. */
export async function lockFolder(dir: string, what = dir): Promise<Lock> {
  for (let tries = 1; tries <= TRIES; tries++) {
    const file = await openLocked(dir, constants.O_RDWR | constants.O_CREAT).catch((error: unknown) => {
      throw new TillgreenError(`${what} cannot be locked (${messageOf(error)}), so it is not written. Put that right.`);
    });

    if (file) return hold(file);
    await sleep(BETWEEN_TRIES_MS);
  }

  throw new TillgreenError(`${what} is being written by another tillgreen process. Wait for it, or stop it first.`);
}

/** Whether some process is writing a folder. */
export async function isLocked(dir: string): Promise<boolean> {
  const size = await stat(join(dir, LOCK_FILE)).then(
    (status) => status.size,
    () => 0,
  );
  if (size === 0) return false;

  const file = await openLocked(dir, constants.O_RDONLY);
  await file?.close();
  return file === undefined;
}

async function hold(file: FileHandle): Promise<Lock> {
  // Growing a file this way takes no room, so it also works on a full disk.
  await file.truncate(1);

  return {
    release: () =>
      file
        .truncate(0)
        .catch(() => {})
        .finally(() => file.close()),
  };
}

/** Undefined if another process has the lock. A file that is only read gets a shared one, where there is such. */
async function openLocked(dir: string, flags: number): Promise<FileHandle | undefined> {
  const path = join(dir, LOCK_FILE);

  if (LOCKING_FLAG !== undefined) {
    return open(path, flags | LOCKING_FLAG, PRIVATE_FILE).catch((error: unknown) =>
      ["EAGAIN", "EBUSY"].includes(codeOf(error) ?? "") ? undefined : Promise.reject(error),
    );
  }

  const file = await open(path, flags, PRIVATE_FILE);
  const isOurs = await flock(file, flags === constants.O_RDONLY).catch(async (error: unknown) => {
    await file.close();
    throw error;
  });

  if (!isOurs) await file.close();
  return isOurs ? file : undefined;
}

/** Node has no flock(2). The lock belongs to the open file, so it stays ours after the program that took it has ended. */
async function flock({ fd }: FileHandle, isShared: boolean): Promise<boolean> {
  const program = findProgram(["flock"], `/usr/bin:/bin:${process.env.PATH ?? ""}`);
  if (!program) throw new Error("the program flock, of util-linux, is not installed");

  // In a process group of its own, so that Ctrl-C does not end it.
  const child = spawn(program, [isShared ? "-s" : "-x", "-n", "3"], {
    stdio: ["ignore", "ignore", "pipe", fd],
    detached: true,
  });
  let stderr = "";
  child.stderr?.on("data", (piece: Buffer) => (stderr += piece.toString()));

  const [status]: unknown[] = await once(child, "close");
  if (status === 0 || (status === 1 && stderr === "")) return status === 0;

  throw new Error(stderr.trim() || "flock failed");
}
