import { availableParallelism } from "node:os";
import { TillgreenError } from "../errors.js";
import { type DockerSandbox, openSandbox } from "../sandbox/docker/docker-sandbox.js";
import { examineEngine, findEngine, warningAbout } from "../sandbox/docker/engine/search.js";
import { ensureImageFor } from "../sandbox/docker/images/images.js";
import type { ProjectFiles } from "../sandbox/docker/images/project-image.js";
import { type ImageSpec, specName } from "../sandbox/image-spec.js";
import { SandboxFault } from "../sandbox/sandbox.js";
import type { ReadyEngine } from "../worker/prepared.js";
import { type Context, progressOf } from "./context.js";

/** Finds the engine, and builds whatever image it lacks. */
export async function prepareEngine(
  { env, signal, onEvent }: Context,
  specs: Iterable<ImageSpec>,
  runtime: string | undefined,
  filesOf?: ProjectFiles,
): Promise<ReadyEngine> {
  const engine = await findEngine(env);
  const warning = warningAbout(await examineEngine(engine, runtime));
  if (warning) onEvent({ type: "warning", message: warning });

  const { notify } = progressOf({ onEvent });
  const images: Record<string, string> = {};

  for (const spec of specs)
    images[specName(spec)] ??= await ensureImageFor({ engine, env, signal, notify }, spec, filesOf);

  return { engine, runtime, images };
}

/** Uses a sandbox outside the queue. Nothing retries a fault there, so it becomes the error that `explain` words. */
export async function withSandbox<Value>(
  { engine, runtime }: ReadyEngine,
  use: (sandbox: DockerSandbox) => Promise<Value>,
  explain: (fault: string) => string,
): Promise<Value> {
  const sandbox = openSandbox(engine, runtime, availableParallelism());

  try {
    return await use(sandbox);
  } catch (error) {
    if (!(error instanceof SandboxFault)) throw error;
    throw new TillgreenError(explain(error.message), { cause: error });
  } finally {
    await sandbox.close();
  }
}
