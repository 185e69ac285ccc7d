import { createHash } from "node:crypto";
import { Readable } from "node:stream";
import { TillgreenError } from "../task/errors.js";
import type { BuildContext } from "./base-image.js";
import { finished, imageId } from "./progress.js";
import type { SandboxFile } from "./sandbox.js";
import { tarOf } from "./tar.js";

const PROXY_VARIABLES = ["http_proxy", "https_proxy", "no_proxy"].flatMap((name) => [name, name.toUpperCase()]);

export interface Recipe {
  name: string;

  /** Names the content of the recipe and of those that it builds on, so an edit gives a new image. */
  tag: string;
  files: SandboxFile[];

  /** What to do if the build fails. */
  advice: string;
}

export function tagFor(name: string, files: readonly SandboxFile[], builtOn = ""): string {
  const hash = createHash("sha256").update(builtOn);
  for (const { path, content } of files) hash.update(`\0${path}\0${content.length}\0`).update(content);

  return `tillgreen/${name}:${hash.digest("hex").slice(0, 16)}`;
}

/** The id of a recipe's image. Only if the engine lacks it is `prepare` asked for the arguments of a build. */
export async function ensureBuilt(
  { engine, env, notify, signal }: BuildContext,
  recipe: Recipe,
  prepare: () => Promise<Record<string, string>>,
): Promise<string> {
  const existing = await imageId(engine, recipe.tag);
  if (existing) return existing;

  const buildargs = await prepare();
  for (const name of PROXY_VARIABLES) {
    if (env[name]) buildargs[name] = env[name];
  }

  // An engine without a bridge, such as the private one, can reach a package server only through the host.
  const hasBridge = (await engine.listNetworks()).some(({ Driver }) => Driver === "bridge");

  notify(`Building the image for ${recipe.name}. This happens once, and can take a minute.`);
  const progress = await engine.buildImage(Readable.from([await tarOf(recipe.files)]), {
    t: recipe.tag,
    buildargs,
    networkmode: hasBridge ? undefined : "host",
    forcerm: true,
    abortSignal: signal,
  });

  await finished(engine, progress, `The image for ${recipe.name} could not be built. ${recipe.advice}`);

  const built = await imageId(engine, recipe.tag);
  if (!built) throw new TillgreenError(`The build of the image for ${recipe.name} was cut short. Try again.`);

  return built;
}
