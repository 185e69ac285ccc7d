// Images that start from a user's own, or that add Debian's packages to another.

import type { ImageInspectInfo } from "dockerode";
import { TillgreenError } from "../../../errors.js";
import { SECRET_PATHS, TEMPLATE_PATHS } from "../../../host/secret-names.js";
import { specName, type ImageSpec } from "../../image-spec.js";
import type { SandboxFile } from "../../sandbox.js";
import { readSources } from "../../sources.js";
import { statusOf } from "../engine/engine.js";
import { BUILD_LABEL, ensureBuilt, tagFor, type BuildContext, type Target } from "./build.js";
import { pull, PullFailed } from "./pull.js";

const SET_ASIDE = "set-aside.sh";

/** Where that script leaves a repository that was in the image. */
export const KEPT_FROM_THE_IMAGE = "/opt/tillgreen-tree";

/** The id of an image that is `start` after these RUN instructions. */
export async function ensureWithTools(
  context: BuildContext,
  start: string,
  instructions: readonly string[],
  about: Omit<Target, "tag">,
): Promise<string> {
  return instructions.length === 0 ? start : ensureFrom(context, [stage(start), ...instructions], about);
}

/** The id of a user's image with what a spec needs of /opt/tillgreen, which is taken from the image `ours`. */
export async function ensureOwn(context: BuildContext, spec: ImageSpec, name: string, ours: string): Promise<string> {
  const own = await ensurePulled(context, name);
  const about = {
    name: specName({ ...spec, packages: [], workdir: undefined }),
    advice: "Name another image, or add to this one.",
  };

  try {
    const stages = ownStages(spec, own, ours);
    if (!spec.workdir) return await ensureFrom(context, stages, about);

    const { path, commit = "HEAD" } = spec.workdir;
    const argv = ["sh", `/opt/tillgreen/${SET_ASIDE}`, path, commit, SECRET_PATHS, TEMPLATE_PATHS];
    const aside = [`COPY ${SET_ASIDE} /opt/tillgreen/`, `RUN ${JSON.stringify(argv)}`];

    return await ensureFrom(context, [...stages, ...aside], about, readSources("workdir"));
  } catch (error) {
    if (!(error instanceof TillgreenError)) throw error;

    // Some engines emulate another processor, so this is a reason only once a build has failed.
    const { Arch } = await context.engine.version();
    if (own.Architecture === Arch) throw error;

    throw new TillgreenError(
      `The image ${name} is for ${own.Architecture || "another processor"}, and this engine builds for ${Arch}. ` +
        `Use an image for ${Arch}, or an engine on a machine of the image's kind.\n${error.message}`,
    );
  }
}

function ensureFrom(
  context: BuildContext,
  lines: readonly string[],
  about: Omit<Target, "tag">,
  beside: readonly SandboxFile[] = [],
): Promise<string> {
  const files = [{ path: "Dockerfile", content: `${lines.join("\n")}\n` }, ...beside];

  return ensureBuilt(context, { ...about, tag: tagFor("derived", files), files });
}

/** Its label lets us remove what a build leaves that fails. */
function stage(from: string): string {
  return `FROM ${from}\nARG BUILD\nLABEL ${BUILD_LABEL}=$BUILD`;
}

async function ensurePulled(context: BuildContext, name: string): Promise<ImageInspectInfo> {
  const image = context.engine.getImage(name);

  try {
    return await image.inspect();
  } catch (error) {
    if (statusOf(error) !== 404 && statusOf(error) !== 400) throw error;
  }

  await pull(context, name).catch((error: unknown) => {
    if (!(error instanceof PullFailed)) throw error;
    throw new TillgreenError(
      `The engine has no image ${name}, and could not pull it (${error.message}). ${error.remedy}`,
    );
  });

  return image.inspect();
}

function ownStages({ toolchain, needs }: ImageSpec, { Id, Config }: ImageInspectInfo, ours: string): string[] {
  // A VOLUME would be a writable folder on the host's disk, and only a copy of the image is rid of it.
  const start =
    Object.keys(Config.Volumes ?? {}).length === 0
      ? [stage(Id)]
      : [`FROM ${Id} AS own`, stage("scratch"), "COPY --from=own / /", ...(Config.Env ?? []).map(envInstruction)];

  const stages = [`FROM ${ours} AS ours`, ...start, "USER 0:0"];
  if (needs === "supervisor") return [...stages, "COPY --from=ours /supervisor /opt/tillgreen/supervisor"];

  const tool = toolchain.program;
  stages.push(
    "COPY --from=ours /opt/tillgreen /opt/tillgreen",
    failUnless(`command -v ${tool}`, `${tool} on its PATH`),
  );

  const adapter = needs === "adapter" ? toolchain.adapterNeeds : undefined;
  if (adapter) stages.push(failUnless(adapter.test, adapter.what));
  if (adapter?.setUp) stages.push(`RUN ${adapter.setUp}`);

  return stages;
}

function envInstruction(variable: string): string {
  const [name, ...value] = variable.split("=");

  return `ENV ${name}="${value
    .join("=")
    .replace(/["$\\]/g, "\\$&")
    .replaceAll("\n", " ")}"`;
}

function failUnless(test: string, what: string): string {
  return `RUN ${test} >/dev/null || { echo "The image needs ${what}."; exit 1; }`;
}

export function installIfMissing(tool: string, debianPackage: string): string {
  return `RUN ${tool} --version || { ${aptInstall(debianPackage)}; }`;
}

export function aptInstall(packages: string): string {
  return `apt-get update && apt-get install --yes --no-install-recommends ${packages} && rm -rf /var/lib/apt/lists/*`;
}
