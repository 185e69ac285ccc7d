// Installers run in a container and not in a Dockerfile. A build keeps its arguments in the image's history, and each
// file that it was given in a layer, and a registry's password may be in either. Of a container, only its last state is kept.

import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import type { Container } from "dockerode";
import { attachTo, startIn } from "../engine/attach.js";
import { stdoutOf } from "../line.js";
import { OWNER_LABEL, ownerLabels, remove } from "../sweep.js";
import { IMAGE_LABEL, makeImage, type BuildContext, type Target } from "./build.js";
import { StepFailed, type BuildLog } from "./build-log.js";
import { networkFor, proxySettings, registrySettings, type BuildNetwork } from "./build-network.js";

/** A container with the network, which ends with this process. */
export interface BuildContainer {
  /** Unpacks a tar archive in one of its folders. */
  put(archive: Buffer | NodeJS.ReadableStream, folder: string): Promise<unknown>;
  get(path: string): Promise<NodeJS.ReadableStream>;

  /** Runs a program as root, with the host's proxies and registries and these variables. It throws if that fails. */
  run(argv: string[], variables?: Record<string, string>): Promise<void>;

  /** Makes it the target's image, with these instructions of a Dockerfile applied. */
  commit(instructions: string[]): Promise<void>;
}

/** Makes an image with `make`, which may start containers from other images. Returns its id. */
export async function install(
  context: BuildContext,
  target: Target,
  make: (start: (image: string) => Promise<BuildContainer>) => Promise<void>,
): Promise<string> {
  const { engine, env, signal } = context;
  const network = await networkFor(engine, { ...proxySettings(env, context.notify), ...registrySettings(env) });
  const started = new Map<string, Duplex | undefined>();

  const stopAll = async (): Promise<void> => {
    await Promise.all([...started.keys()].map((name) => remove(engine, name)));
    for (const attached of started.values()) attached?.destroy();
  };
  const interrupt = (): void => void stopAll();

  const start = async (image: string, log: BuildLog): Promise<BuildContainer> => {
    const name = `tillgreen-build-${randomUUID()}`;
    started.set(name, undefined);

    const container = await engine.createContainer({
      name,
      Image: image,
      Labels: ownerLabels(),
      Entrypoint: ["/bin/sh", "-c", "read -r line"],
      Cmd: [],
      User: "0:0",
      Healthcheck: { Test: ["NONE"] },
      OpenStdin: true,
      StdinOnce: true,
      HostConfig: { NetworkMode: network.mode, LogConfig: { Type: "none", Config: {} } },
    });

    started.set(name, await attachTo(engine, name));
    await container.start();
    signal?.throwIfAborted();

    return controlsOf(container, context, { network, target, log });
  };

  signal?.addEventListener("abort", interrupt);

  try {
    return await makeImage(context, target, network.secrets, (log) => make((image) => start(image, log)));
  } finally {
    signal?.removeEventListener("abort", interrupt);
    await stopAll();
  }
}

function controlsOf(
  container: Container,
  { engine }: BuildContext,
  { network, target, log }: { network: BuildNetwork; target: Target; log: BuildLog },
): BuildContainer {
  return {
    put: (archive, path) => container.putArchive(archive, { path }),
    get: (path) => container.getArchive({ path }),

    async run(argv, variables) {
      const Env = Object.entries({ ...network.variables, ...variables }).map(([name, value]) => `${name}=${value}`);
      const { output, exec } = await startIn(engine, container.id, { Cmd: argv, Env, AttachStderr: true });
      const read = stdoutOf((text) => log.write(text));

      for await (const bytes of output as AsyncIterable<Buffer>) log.write(read(bytes).toString());

      const { ExitCode } = await exec.inspect();
      if (ExitCode !== 0) throw new StepFailed(`it ended with exit code ${ExitCode}`);
    },

    async commit(instructions) {
      const [repo, tag] = target.tag.split(":");
      const labels = `LABEL ${OWNER_LABEL}="" ${IMAGE_LABEL}=${target.tag}`;
      const changes = [...instructions, labels, "ENTRYPOINT []", 'CMD ["/bin/sh"]'].join("\n");

      await container.commit({ repo, tag, pause: false, comment: IMAGE_LABEL, changes });
    },
  };
}
