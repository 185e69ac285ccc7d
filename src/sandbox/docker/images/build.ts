import { createHash, randomUUID } from "node:crypto";
import { Readable } from "node:stream";
import { messageOf, TillgreenError } from "../../../errors.js";
import type { Environment } from "../../../host/environment.js";
import type { SandboxFile } from "../../sandbox.js";
import { statusOf, type Engine } from "../engine/engine.js";
import { thisOwner } from "../sweep.js";
import { tarOf } from "../tar.js";
import { BuildLog, StepFailed } from "./build-log.js";
import { networkFor, proxySettings } from "./build-network.js";

/** On each image that we have finished, with its tag as the value. An image that is built on it inherits that. */
export const IMAGE_LABEL = "tillgreen.image";

/**
 * On each stage that is not needed once its build is over, with the build's owner and id. It also keeps two builds from
 * sharing such a stage, so one can remove its own while the other goes on.
 */
export const BUILD_LABEL = "tillgreen.build";

export interface BuildContext {
  engine: Engine;
  env: Environment;
  notify: (message: string) => void;
  signal?: AbortSignal;

  /** Installs a missing tool, where the caller is allowed to. */
  provideBootstrapper?: () => Promise<void>;
}

/** What an image is called, in messages and by the engine. */
export interface Target {
  name: string;

  /** Names the content of the recipe and of those that it builds on, so an edit gives a new image. */
  tag: string;

  /** What to do if the build fails. */
  advice: string;
}

export interface Recipe extends Target {
  files: SandboxFile[];
}

export function tagFor(name: string, files: readonly SandboxFile[], builtOn = ""): string {
  const hash = createHash("sha256").update(builtOn);
  for (const { path, content } of files) hash.update(`\0${path}\0${content.length}\0`).update(content);

  return `tillgreen/${name}:${hash.digest("hex").slice(0, 16)}`;
}

/** The id of an image, or undefined if the engine does not have it. */
export async function imageId(engine: Engine, name: string): Promise<string | undefined> {
  const [image] = await engine.listImages({ filters: JSON.stringify({ reference: [name] }) });

  return image?.Id;
}

/** The id of a recipe's image. Only if the engine lacks it is `prepare` asked for the arguments of a build. */
export async function ensureBuilt(
  context: BuildContext,
  recipe: Recipe,
  prepare: () => Promise<Record<string, string>> = async () => ({}),
): Promise<string> {
  const { engine, env, signal } = context;
  const existing = await imageId(engine, recipe.tag);
  if (existing) return existing;

  const args = await prepare();
  const { mode, variables, secrets } = await networkFor(engine, proxySettings(env, context.notify));
  const BUILD = `${thisOwner()}/${randomUUID()}`;

  return makeImage(context, recipe, secrets, async (log) => {
    try {
      const progress = await engine.buildImage(Readable.from([await tarOf(recipe.files)]), {
        t: recipe.tag,
        buildargs: { ...args, ...variables, BUILD },
        labels: { [BUILD_LABEL]: "", [IMAGE_LABEL]: recipe.tag },
        networkmode: mode,
        forcerm: true,
        abortSignal: signal,
      });

      await log.follow(progress);
    } finally {
      await removeStages(engine, BUILD);
    }
  });
}

/** Has `make` give the engine an image, shows its progress, and returns the id. */
export async function makeImage(
  { engine, notify, signal }: BuildContext,
  { name, tag, advice }: Target,
  secrets: readonly string[],
  make: (log: BuildLog) => Promise<void>,
): Promise<string> {
  const log = new BuildLog(notify, secrets);
  notify(`Building the image for ${name}. This happens once, and can take a minute.`);

  try {
    await make(log);
  } catch (error) {
    signal?.throwIfAborted();
    if (!(error instanceof StepFailed) && statusOf(error) === undefined) throw error;

    throw log.failure(`The image for ${name} could not be built`, messageOf(error), advice);
  }

  const made = await imageId(engine, tag);
  if (!made) throw new TillgreenError(`The build of the image for ${name} was cut short. Try again.`);

  return made;
}

/** It does its best. What it leaves, `tillgreen prune` removes. */
async function removeStages(engine: Engine, build: string): Promise<void> {
  const filters = JSON.stringify({ dangling: ["true"], label: [`${BUILD_LABEL}=${build}`] });
  const stages = await engine.listImages({ filters }).catch(() => []);

  for (const { Id } of stages)
    await engine
      .getImage(Id)
      .remove()
      .catch(() => {});
}
