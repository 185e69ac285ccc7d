import { availableParallelism } from "node:os";
import { warmStartFor } from "../check/check.js";
import type { Context } from "../commands/read-options.js";
import { TillgreenError } from "../errors.js";
import type { RunFolder } from "../record/folder.js";
import { openSandbox, type DockerSandbox } from "../sandbox/docker/docker-sandbox.js";
import type { Engine } from "../sandbox/docker/engine/engine.js";
import { examineEngine, findEngine, warningAbout } from "../sandbox/docker/engine/search.js";
import { ensureImageFor } from "../sandbox/docker/images/images.js";
import { specName, type ImageSpec } from "../sandbox/image-spec.js";
import { SandboxFault, type Sandbox } from "../sandbox/sandbox.js";
import { containerSpecOf } from "../task/image-spec.js";
import { poolUseOf } from "../worker/step-handlers.js";

export interface ReadyEngine {
  engine: Engine;

  /** The OCI runtime, if not the engine's default. */
  runtime: string | undefined;

  /** The ids of the images, by the names of their specs. */
  images: Record<string, string>;
}

/** Finds the engine, and builds whatever image it lacks. */
export async function prepareEngine(
  { env, signal, onEvent }: Context,
  specs: Iterable<ImageSpec>,
  runtime: string | undefined,
): Promise<ReadyEngine> {
  const engine = await findEngine(env);
  const warning = warningAbout(await examineEngine(engine, runtime));
  if (warning) onEvent({ type: "warning", message: warning });

  const notify = (message: string): void => onEvent({ type: "notice", message });
  const images: Record<string, string> = {};

  for (const spec of specs) images[specName(spec)] ??= await ensureImageFor({ engine, env, signal, notify }, spec);

  return { engine, runtime, images };
}

/** The sandbox of a run whose checks this process does, `checks` at a time. */
export function openRunSandbox(
  { engine, runtime, images }: ReadyEngine,
  { manifest: { id, settings, samples }, tasks }: RunFolder,
  checks: number,
  onEvent: Context["onEvent"],
): Sandbox & Pick<DockerSandbox, "close"> {
  // A check of `fix` takes far longer than its container does to start, and a few samples all start at once.
  const hasUseForPool = settings.command === "run" || (settings.command === "check" && samples > checks);

  const docker = openSandbox(engine, runtime, hasUseForPool ? checks : 0, (message) =>
    onEvent({ type: "notice", message }),
  );
  const sandbox = docker.pooledFor(poolUseOf(id, settings));

  const [task] = tasks.values();
  if (task?.tests && settings.command === "run")
    sandbox.expect(containerSpecOf(task, images), warmStartFor(task, task.tests));

  return { ...sandbox, close: () => docker.close() };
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
