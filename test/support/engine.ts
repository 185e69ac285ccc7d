import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { onTestFinished } from "vitest";
import { engineAt, ping } from "../../src/sandbox/docker/engine/engine.js";
import { BuildLog } from "../../src/sandbox/docker/images/build-log.js";
import { startProgram, until } from "./cli.js";
import { engine as first } from "./docker.js";
import { folderWith } from "./files.js";

const NO_NETWORK = ["--bridge=none", "--iptables=false", "--ip6tables=false", "--ip-forward=false", "--ip-masq=false"];

/**
 * Another engine, with these images of the first. It needs root. One with a bridge gets a network namespace of its
 * own, so the host's networking is left alone either way.
 */
export async function secondEngine(images: string[], { hasBridge = false } = {}) {
  const cwd = folderWith({ "engine.json": "{}" });
  const socket = join(cwd, "docker.sock");
  const engine = engineAt(`unix://${socket}`);

  const places = { "data-root": "data", "exec-root": "exec", pidfile: "pid", "config-file": "engine.json" };
  const args = [
    `--host=unix://${socket}`,
    "--log-level=error",
    ...Object.entries(places).map(([flag, name]) => `--${flag}=${join(cwd, name)}`),
  ];
  const env = { PATH: `${process.env.PATH}:/usr/sbin:/sbin` };

  const launch = async () => {
    const started = hasBridge
      ? startProgram("unshare", ["--net", "sh", "-c", 'ip link set lo up && exec dockerd "$@"', "sh", ...args], {
          cwd,
          env,
        })
      : startProgram("dockerd", [...args, ...NO_NETWORK], { cwd, env });

    let isRunning = true;
    void started.ended.then(() => (isRunning = false));

    const stop = async () => {
      if (isRunning) process.kill(started.pid, "SIGTERM");
      await started.ended;
    };

    onTestFinished(async () => {
      await stop();

      // The engine leaves its default namespace mounted.
      execFileSync("sh", ["-c", 'umount "$0"/exec/netns/* 2>/dev/null || true', cwd]);
    }, 60_000);

    await until(async () => !isRunning || !(await ping(engine)));
    if (!isRunning) throw new Error(started.stderr());

    return { pid: started.pid, stop };
  };

  let daemon = await launch();
  for (const name of images) await new BuildLog().follow(await engine.loadImage(await first.getImage(name).get()));

  return {
    engine,
    socket,
    pid: () => daemon.pid,

    async restart() {
      await daemon.stop();
      daemon = await launch();
    },
  };
}
