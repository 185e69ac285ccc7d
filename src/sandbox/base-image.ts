import { createReadStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../task/errors.js";
import type { Engine } from "./engine.js";
import { findProgram, runTool, type Environment } from "./host.js";
import { finished, imageId } from "./progress.js";

const RELEASE = "trixie";
const OFFICIAL = `debian:${RELEASE}-slim`;
const BOOTSTRAPPED_REPOSITORY = "tillgreen/base";
const BOOTSTRAPPED = `${BOOTSTRAPPED_REPOSITORY}:${RELEASE}`;

export interface BuildContext {
  engine: Engine;
  env: Environment;
  notify: (message: string) => void;
  signal?: AbortSignal;

  /** Installs a missing tool, where the caller is allowed to. */
  provideBootstrapper?: () => Promise<void>;
}

/** The name of a Debian base image that the engine has: the official one, or failing that one made here. */
export async function ensureBase(context: BuildContext): Promise<string> {
  const { engine, notify, signal } = context;

  for (const name of [OFFICIAL, BOOTSTRAPPED]) {
    if (await imageId(engine, name)) return name;
  }

  try {
    notify(`Pulling ${OFFICIAL}.`);
    await finished(engine, await engine.pull(OFFICIAL, { abortSignal: signal }), "The pull failed:");
    return OFFICIAL;
  } catch (error) {
    signal?.throwIfAborted();
    await bootstrap(context, messageOf(error));
    return BOOTSTRAPPED;
  }
}

async function bootstrap(context: BuildContext, pullProblem: string): Promise<void> {
  const { engine, env, notify, signal } = context;
  notify("No image registry answers. Making a base image from Debian's packages instead.");

  if (!findProgram(["mmdebstrap"], env.PATH)) await context.provideBootstrapper?.();

  const mmdebstrap = findProgram(["mmdebstrap"], env.PATH);
  if (!mmdebstrap) {
    throw new TillgreenError(
      `${OFFICIAL} could not be pulled (${pullProblem.trim()}). Give the engine that image, ` +
        "or install mmdebstrap, which makes one from Debian's packages.",
    );
  }

  const folder = await mkdtemp(join(tmpdir(), "tillgreen-base-"));
  try {
    const archive = join(folder, "base.tar");
    await runTool(mmdebstrap, ["--variant=apt", RELEASE, archive], env, signal);

    const progress = await engine.importImage(createReadStream(archive), {
      repo: BOOTSTRAPPED_REPOSITORY,
      tag: RELEASE,
      changes: "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    });
    await finished(engine, progress, "The base image could not be imported:");
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
