import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { TillgreenError } from "../../errors.js";
import { isListening } from "../../sandbox/docker/engine/socket.js";
import { argumentsFor, connectionBy, START_TIMEOUT_MS, type PrivateRedis } from "./server.js";

/** A unix socket's path may be about 100 bytes long. */
const LONGEST_TEMPORARY_PATH = 60;

/**
 * Runs the server given in its arguments, and kills it when stdin closes. The kernel closes that however we end, so
 * not even `kill -9` leaves a server or its folder behind. The shell itself ends when the server does.
 */
const WATCHDOG = `
folder=$1; shift
exec 3<&0
"$@" </dev/null 3<&- &
server=$!
{ read -r _ <&3; kill -9 "$server"; } >/dev/null 2>&1 &
watcher=$!
wait "$server" 2>/dev/null
kill "$watcher" 2>/dev/null
rm -rf "$folder"
`;

/** Starts a disposable server on a unix socket that only this user can reach. */
export async function startAsProcess(program: string): Promise<PrivateRedis> {
  const folder = await mkdtemp(join(tmpdir().length > LONGEST_TEMPORARY_PATH ? "/tmp" : tmpdir(), "tillgreen-redis-"));
  const socket = join(folder, "redis.sock");

  const args = argumentsFor(folder, socket);

  // In a process group of its own, so that Ctrl-C reaches us and we can still save what it holds.
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "tillgreen-redis", folder, program, ...args], {
    detached: true,
    env: { PATH: "/usr/bin:/bin" },
  });

  let log = "";
  for (const output of [watchdog.stdout, watchdog.stderr]) {
    output.on("data", (piece: Buffer) => (log = (log + piece.toString()).slice(-1000)));
  }

  const ended = once(watchdog, "close").then(
    () => {},
    () => {},
  );
  const stop = (): Promise<void> => {
    watchdog.stdin.destroy();
    return ended;
  };

  const deadline = Date.now() + START_TIMEOUT_MS;
  while (!(await isListening(socket))) {
    if (watchdog.exitCode !== null || Date.now() > deadline) {
      await stop();
      throw new TillgreenError(`${program} did not start. Reinstall it. It said:\n${log.trim()}`);
    }
    await sleep(5);
  }

  return { way: { socket }, connect: () => connectionBy({ path: socket }), stop };
}
