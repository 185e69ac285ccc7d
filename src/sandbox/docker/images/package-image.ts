import { TillgreenError } from "../../../errors.js";
import { PackagesFailed, specName, type ImageSpec } from "../../image-spec.js";
import { tarOf } from "../tar.js";
import { imageId, tagFor, type BuildContext } from "./build.js";
import { StepFailed } from "./build-log.js";
import { authorities } from "./build-network.js";
import { ensureWithTools, installIfMissing } from "./derived-image.js";
import { type BuildContainer, install } from "./installer.js";

const PACKAGES = "/opt/tillgreen-packages";
const AUTHORITIES = "/authorities.pem";

const PIP = {
  name: "pip",
  tool: installIfMissing("python3 -m pip", "python3-pip"),
  argv: ["python3", "-m", "pip", "install", `--cert=${AUTHORITIES}`, "--prefer-binary", `--target=${PACKAGES}`],
  installed: PACKAGES,
  into: "/opt",
  settings: `ENV PYTHONPATH=${PACKAGES}\${PYTHONPATH:+:$PYTHONPATH} PATH=${PACKAGES}/bin:$PATH`,
};

/** link_warm_caches() in sandbox-images/python takes it from here. */
const WARM_MATPLOTLIB = `[ ! -d ${PACKAGES}/matplotlib ] || { \\
  PYTHONPATH=${PACKAGES} MPLCONFIGDIR=${PACKAGES}/.matplotlib python3 -c 'import matplotlib.font_manager' && \\
  chmod -R a+rX ${PACKAGES}/.matplotlib || true; }`;

const MOST_PACKAGES_NAMED = 5;

/** Node looks in /node_modules from every folder. */
const NPM = {
  name: "npm",
  tool: installIfMissing("npm", "npm"),
  argv: ["npm", "install", `--prefix=${PACKAGES}`, "--no-save", "--ignore-scripts", "--no-audit", "--no-fund"],
  installed: `${PACKAGES}/node_modules`,
  into: "/",
  settings: "ENV PATH=/node_modules/.bin:$PATH",
};

/** The id of an image that adds a spec's packages to `start`. It keeps only those, and nothing of their installer. */
export async function ensureWithPackages(context: BuildContext, spec: ImageSpec, start: string): Promise<string> {
  const { name, tool, argv, installed, into, settings } = spec.toolchain.installer === "pip" ? PIP : NPM;
  const command = [...argv, ...spec.packages.toSorted()];
  const tag = tagFor("derived", [{ path: "command", content: JSON.stringify([command, settings]) }], start);

  const existing = await imageId(context.engine, tag);
  if (existing) return existing;

  const withInstaller = await ensureWithTools(context, start, [tool], {
    name,
    advice: `Name an image that has ${name}.`,
  });
  const advice = "Check the names of the packages, and that the engine can reach their registry.";

  const { packages } = spec;
  const title =
    packages.length > MOST_PACKAGES_NAMED
      ? `${specName({ ...spec, packages: [] })} + ${packages.length} packages`
      : specName(spec);
  let failed: string[] = [];

  return install(context, { name: title, tag, advice }, async (startFrom) => {
    const installer = await startFrom(withInstaller);
    await installer.put(await tarOf([{ path: AUTHORITIES.slice(1), content: authorities(context.env) }]), "/");
    await installer.run(["sh", "-c", `cat /etc/ssl/certs/ca-certificates.crt >>${AUTHORITIES} 2>/dev/null || true`]);

    await installer.run(command, { NODE_EXTRA_CA_CERTS: AUTHORITIES }).catch(async (error: unknown) => {
      // A benchmark's packages are those of many tasks, most of which can do without any one.
      if (error instanceof StepFailed && name === "pip" && spec.addons?.length) {
        context.notify("Some of the packages could not be installed. Finding out which.");
        failed = await unavailableAmong(packages, installer);
      }
      throw error;
    });
    if (name === "pip") await installer.run(["sh", "-c", WARM_MATPLOTLIB]);

    const result = await startFrom(start);
    await result.put(await installer.get(installed), into);
    await result.commit([settings]);
  }).catch((error: unknown) => {
    throw error instanceof TillgreenError && failed.length > 0 ? new PackagesFailed(error.message, failed) : error;
  });
}

/** Halves the list for as long as pip cannot fetch and build all of it. */
async function unavailableAmong(packages: readonly string[], installer: BuildContainer): Promise<string[]> {
  const flags = [`--cert=${AUTHORITIES}`, "--prefer-binary", "--quiet", "--retries=1", "--wheel-dir=/tmp/wheels"];

  try {
    await installer.run(["python3", "-m", "pip", "wheel", ...flags, ...packages]);
    return [];
  } catch (error) {
    if (!(error instanceof StepFailed)) throw error;
    if (packages.length === 1) return [...packages];
  }

  const half = Math.ceil(packages.length / 2);

  return [
    ...(await unavailableAmong(packages.slice(0, half), installer)),
    ...(await unavailableAmong(packages.slice(half), installer)),
  ];
}
