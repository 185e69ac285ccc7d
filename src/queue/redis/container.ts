// A private Redis in a container with no network. Each connection is a relay that the engine starts inside it, so only
// those who may use the engine can reach it. That works on any engine, where a mounted socket or a port would not.

import { randomUUID } from "node:crypto";
import type { Socket } from "node:net";
import { Duplex } from "node:stream";
import type { ContainerCreateOptions } from "dockerode";
import { AbstractConnector, type Redis } from "ioredis";
import { messageOf, TillgreenError } from "../../errors.js";
import { attachTo, REQUEST_TIMEOUT_MS, startIn } from "../../sandbox/docker/engine/attach.js";
import type { Engine } from "../../sandbox/docker/engine/engine.js";
import { stdoutOf } from "../../sandbox/docker/line.js";
import { ownerLabels, remove } from "../../sandbox/docker/sweep.js";
import { argumentsFor, connectionBy, START_TIMEOUT_MS, type PrivateRedis } from "./server.js";

const SOCKET = "/tmp/redis.sock";

/** A user id that neither the host nor a sandbox uses. A host process of the same user could open the socket through /proc. */
const USER = 61003;

/**
 * The container ends when the server does, which is killed when stdin closes. The engine closes that however we end.
 * The shell must not `exec` the server, since nothing inside can kill PID 1.
 */
const WATCHDOG = `exec 3<&0; { read -r _ <&3; kill -9 0; } & redis-server "$@" </dev/null; exit`;

export async function startInContainer(engine: Engine, image: string): Promise<PrivateRedis> {
  const name = `tillgreen-redis-${randomUUID()}`;
  const abortSignal = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  let attached: Duplex | undefined;

  const stop = async (): Promise<void> => {
    attached?.destroy();
    await Promise.allSettled([
      engine.getContainer(name).wait({ condition: "removed", abortSignal: AbortSignal.timeout(5000) }),
    ]);
    await remove(engine, name);
  };

  try {
    const container = await engine.createContainer({ ...settingsFor(image), name, abortSignal });
    attached = await attachTo(engine, name);
    const ready = whenReady(attached);
    await Promise.all([ready, container.start({ abortSignal })]);
  } catch (error) {
    await remove(engine, name);
    await stop();
    throw new TillgreenError(
      `Redis did not start in its container (${messageOf(error).trim()}). Run \`tillgreen doctor\`, or install redis-server.`,
    );
  }

  return { way: { container: name }, connect: () => connectionInto(engine, name), stop };
}

export function connectionInto(engine: Engine, name: string): Redis {
  class Connector extends AbstractConnector {
    constructor() {
      super(0);
    }

    async connect(): Promise<Socket> {
      const relay = { Cmd: ["socat", "-b", "65536", "STDIO", `UNIX-CONNECT:${SOCKET}`], AttachStdin: true };

      this.stream = asSocket((await startIn(engine, name, relay)).output);
      return this.stream;
    }
  }

  return connectionBy({ Connector });
}

function settingsFor(image: string): ContainerCreateOptions {
  return {
    Image: image,
    Labels: ownerLabels(),
    Entrypoint: ["sh", "-c", WATCHDOG, "sh", ...argumentsFor("/tmp", SOCKET)],
    Cmd: [],
    User: `${USER}:${USER}`,
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    NetworkDisabled: true,
    HostConfig: {
      AutoRemove: true,
      NetworkMode: "none",
      CapDrop: ["ALL"],
      SecurityOpt: ["no-new-privileges"],
      ReadonlyRootfs: true,
      Tmpfs: { "/tmp": "rw,noexec,nosuid,nodev,size=1m,mode=1777" },
      LogConfig: { Type: "none", Config: {} },
    },
  };
}

/** Reads the server's log, now and for as long as it runs. */
function whenReady(attached: Duplex): Promise<void> {
  return new Promise((resolve, reject) => {
    const read = stdoutOf();
    let log = "";

    const giveUp = (): void => reject(new Error(`it said: ${log.trim() || "nothing"}`));
    setTimeout(giveUp, REQUEST_TIMEOUT_MS + START_TIMEOUT_MS).unref();

    attached.on("close", giveUp).on("data", (bytes: Buffer) => {
      log = (log + read(bytes).toString()).slice(-1000);
      if (/ready to accept connections/i.test(log)) resolve();
    });
  });
}

/** A relay's stdin and stdout, as much like a socket as ioredis needs. */
function asSocket(relay: Duplex): Socket {
  const read = stdoutOf();
  const stream: Duplex = new Duplex({
    read: () => relay.resume(),
    write: (bytes: Buffer, _encoding, done) => relay.write(bytes, done),
    destroy(error, done) {
      relay.destroy();
      done(error);
    },
  });

  relay.on("data", (bytes: Buffer) => stream.push(read(bytes)) || relay.pause());
  for (const event of ["end", "close"]) relay.on(event, () => stream.destroy());
  stream.on("finish", () => stream.destroy());

  // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- of a socket's own methods, ioredis calls only these
  return Object.assign(stream, { setNoDelay() {}, setKeepAlive() {} }) as unknown as Socket;
}
