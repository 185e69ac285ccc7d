import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../../../errors.js";
import { findProgram, runTool } from "../../../host/programs.js";
import { IMAGE_LABEL, imageId, type BuildContext } from "./build.js";
import { BuildLog } from "./build-log.js";
import { proxySettings } from "./build-network.js";
import { pull, PullFailed } from "./pull.js";

const RELEASE = "trixie";
const OFFICIAL = `debian:${RELEASE}-slim`;
const BOOTSTRAPPED_REPOSITORY = "tillgreen/base";
export const BOOTSTRAPPED = `${BOOTSTRAPPED_REPOSITORY}:${RELEASE}`;

/** The name of a Debian base image that the engine has: the official one, or failing that one made here. */
export async function ensureBase(context: BuildContext): Promise<string> {
  for (const name of [OFFICIAL, BOOTSTRAPPED]) {
    if (await imageId(context.engine, name)) return name;
  }

  try {
    await pull(context, OFFICIAL);
    return OFFICIAL;
  } catch (error) {
    if (!(error instanceof PullFailed)) throw error;

    await bootstrap(context, error);
    return BOOTSTRAPPED;
  }
}

async function bootstrap(context: BuildContext, { message, remedy }: PullFailed): Promise<void> {
  const { engine, env, notify, signal } = context;
  const problem = `${OFFICIAL} could not be pulled (${message}).`;

  if (!findProgram(["mmdebstrap"], env.PATH)) await context.provideBootstrapper?.();

  const mmdebstrap = findProgram(["mmdebstrap"], env.PATH);
  if (!mmdebstrap) {
    throw new TillgreenError(
      `${problem} ${remedy} Or install mmdebstrap, which makes such an image from Debian's packages.`,
    );
  }

  notify(`${problem} Making a base image from Debian's packages instead.`);

  const folder = await mkdtemp(join(tmpdir(), "tillgreen-base-"));
  try {
    const archive = join(folder, "base.tar");
    await runTool(mmdebstrap, ["--variant=apt", RELEASE, archive], { ...env, ...proxySettings(env) }, signal);

    const progress = await engine.importImage(createReadStream(archive), {
      repo: BOOTSTRAPPED_REPOSITORY,
      tag: RELEASE,
      changes: `ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin\nLABEL ${IMAGE_LABEL}=${BOOTSTRAPPED}`,
    });
    await new BuildLog(notify).follow(progress).catch((error: unknown) => {
      throw new TillgreenError(`The base image could not be imported: ${messageOf(error)}`);
    });
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
