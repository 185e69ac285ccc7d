import { createHash } from "node:crypto";
import { once } from "node:events";
import { rm, stat } from "node:fs/promises";
import { createServer, type Server } from "node:net";
import { isListening } from "../sandbox/socket.js";
import { codeOf, TillgreenError } from "../task/errors.js";

export interface Lock {
  release(): Promise<void>;
}

/** Makes this process a folder's one writer. The lock is a listening socket, so it dies with the process. */
export async function lockFolder(dir: string): Promise<Lock> {
  const server = await claim(await addressOf(dir));
  if (!server) {
    throw new TillgreenError(`${dir} is being written by another tillgreen process. Wait for it, or stop it first.`);
  }

  server.unref();
  return { release: () => new Promise((resolve) => server.close(() => resolve())) };
}

/** Whether some process is writing a folder. Asking does not get in its way. */
export async function isLocked(dir: string): Promise<boolean> {
  return isListening(await addressOf(dir));
}

async function addressOf(dir: string): Promise<string> {
  const { dev, ino } = await stat(dir, { bigint: true });
  const name = `tillgreen-${createHash("sha256").update(`${dev}:${ino}`).digest("hex").slice(0, 24)}`;

  if (process.platform === "linux") return `\0${name}`;
  return process.platform === "win32" ? `\\\\.\\pipe\\${name}` : `/tmp/${name}.lock`;
}

async function claim(address: string): Promise<Server | undefined> {
  // A socket that is a file outlives its owner, but stops answering.
  if (address.startsWith("/") && !(await isListening(address))) await rm(address, { force: true });

  return listenAt(address);
}

async function listenAt(address: string): Promise<Server | undefined> {
  const server = createServer((socket) => socket.destroy());

  try {
    await once(server.listen(address), "listening");
    return server;
  } catch (error) {
    if (codeOf(error) === "EADDRINUSE") return undefined;
    throw error;
  }
}
