import { z } from "zod";
import { openSandbox } from "../sandbox/docker-sandbox.js";
import { findEngine, type Engine } from "../sandbox/engine.js";
import { ensureImageFor } from "../sandbox/images.js";
import { SandboxFault, type Sandbox } from "../sandbox/sandbox.js";
import { TillgreenError } from "../task/errors.js";
import { specName, type ImageSpec } from "../task/image-spec.js";
import type { Context } from "./options.js";

export interface ReadyEngine {
  engine: Engine;

  /** The OCI runtime, if not the engine's default. */
  runtime: string | undefined;

  /** The ids of the images, by the names of their specs. */
  images: Record<string, string>;
}

const Info = z.object({ Runtimes: z.record(z.string(), z.unknown()).nullish() });

/** Finds the engine, and builds whatever image it lacks. */
export async function prepareEngine(
  { env, signal, onEvent }: Context,
  specs: Iterable<ImageSpec>,
  runtime: string | undefined,
): Promise<ReadyEngine> {
  const engine = await findEngine(env.DOCKER_HOST);
  if (runtime !== undefined) await assertHasRuntime(engine, runtime);

  const notify = (message: string): void => onEvent({ type: "notice", message });
  const images: Record<string, string> = {};

  for (const spec of specs) images[specName(spec)] ??= await ensureImageFor({ engine, env, signal, notify }, spec);

  return { engine, runtime, images };
}

export async function assertHasRuntime(engine: Engine, runtime: string): Promise<void> {
  const known = Object.keys(Info.parse(await engine.info()).Runtimes ?? {});
  if (known.includes(runtime)) return;

  throw new TillgreenError(
    `--runtime: the engine has no runtime called ${runtime}, only ${known.join(", ") || "its default"}. ` +
      "Install it and restart the engine: docs/security.md says how.",
  );
}

/** Uses a sandbox outside the queue. Nothing retries a fault there, so it becomes the error that `explain` words. */
export async function withSandbox<Value>(
  { engine, runtime }: ReadyEngine,
  use: (sandbox: Sandbox) => Promise<Value>,
  explain: (fault: string) => string,
): Promise<Value> {
  const sandbox = openSandbox(engine, runtime);

  try {
    return await use(sandbox);
  } catch (error) {
    if (!(error instanceof SandboxFault)) throw error;
    throw new TillgreenError(explain(error.message), { cause: error });
  } finally {
    await sandbox.close();
  }
}
