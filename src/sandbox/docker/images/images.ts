import { type ImageSpec, specName } from "../../image-spec.js";
import { readSources, SOURCES } from "../../sources.js";
import { ensureBase } from "./base-image.js";
import { type BuildContext, ensureBuilt, type Recipe, tagFor } from "./build.js";
import { ensureOwn, ensureWithTools, installIfMissing } from "./derived-image.js";
import { ensureWithPackages } from "./package-image.js";
import { ensureProjectImage, type ProjectFiles } from "./project-image.js";

const NEEDS_DEBIAN = "The build needs to reach Debian's package servers.";

export function recipeFor(name: string, sources = SOURCES): Recipe {
  const files = readSources(name, sources);
  const tag = tagFor(name, files, isSandbox(name) ? recipeFor("supervisor", sources).tag : "");
  return { name, tag, files, advice: NEEDS_DEBIAN };
}

/** The id of one of the images in sandbox-images/, which is built first if the engine lacks it. */
export function ensureImage(context: BuildContext, name: string): Promise<string> {
  return ensureBuilt(context, recipeFor(name), async (): Promise<Record<string, string>> => {
    const BASE = await ensureBase(context);

    return isSandbox(name) ? { BASE, SUPERVISOR: await ensureImage(context, "supervisor") } : { BASE };
  });
}

/** The same for the image that a task asks for. Only one with a project needs `filesOf`. */
export async function ensureImageFor(context: BuildContext, given: ImageSpec, filesOf?: ProjectFiles): Promise<string> {
  const { project, ...spec } = given;
  const start = await ensureWithoutProject(context, spec);
  if (!project) return start;
  if (!filesOf) throw new TypeError("a project's image was asked for without its files");

  return ensureProjectImage(context, start, project, filesOf);
}

async function ensureWithoutProject(context: BuildContext, spec: ImageSpec): Promise<string> {
  const { toolchain, image, packages, needs, needsNpm } = spec;
  let ours = await ensureImage(context, image !== undefined && needs === "supervisor" ? "supervisor" : toolchain.image);

  for (const name of spec.addons ?? []) {
    const [BASE, files] = [ours, readSources(`addons/${name}`)];
    const recipe = { name, files, tag: tagFor("derived", files, BASE), advice: NEEDS_DEBIAN };

    ours = await ensureBuilt(context, recipe, async () => ({ BASE }));
  }

  const about = { name: specName({ ...spec, packages: [] }), advice: NEEDS_DEBIAN };
  const start = await (image === undefined
    ? ensureWithTools(context, ours, needsNpm ? [installIfMissing("npm", "npm")] : [], about)
    : ensureOwn(context, spec, image, ours));

  return packages.length === 0 ? start : ensureWithPackages(context, spec, start);
}

function isSandbox(name: string): boolean {
  return name !== "supervisor" && name !== "redis";
}
