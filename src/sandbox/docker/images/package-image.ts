import { specName, type ImageSpec } from "../../image-spec.js";
import { tarOf } from "../tar.js";
import { imageId, tagFor, type BuildContext } from "./build.js";
import { authorities } from "./build-network.js";
import { ensureWithTools, providing } from "./derived-image.js";
import { install } from "./installer.js";

const PACKAGES = "/opt/tillgreen-packages";
const AUTHORITIES = "/authorities.pem";

const PIP = {
  name: "pip",
  tool: providing("python3 -m pip", "python3-pip"),
  argv: ["python3", "-m", "pip", "install", `--cert=${AUTHORITIES}`, "--prefer-binary", `--target=${PACKAGES}`],
  installed: PACKAGES,
  into: "/opt",
  settings: `ENV PYTHONPATH=${PACKAGES}\${PYTHONPATH:+:$PYTHONPATH} PATH=${PACKAGES}/bin:$PATH`,
};

/** Node looks in /node_modules from every folder. */
const NPM = {
  name: "npm",
  tool: providing("npm", "npm"),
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

  return install(context, { name: specName(spec), tag, advice }, async (startFrom) => {
    const installer = await startFrom(withInstaller);
    await installer.put(await tarOf([{ path: AUTHORITIES.slice(1), content: authorities(context.env) }]), "/");
    await installer.run(["sh", "-c", `cat /etc/ssl/certs/ca-certificates.crt >>${AUTHORITIES} 2>/dev/null || true`]);
    await installer.run(command, { NODE_EXTRA_CA_CERTS: AUTHORITIES });

    const result = await startFrom(start);
    await result.put(await installer.get(installed), into);
    await result.commit([settings]);
  });
}
