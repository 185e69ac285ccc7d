import { existsSync, readFileSync } from "node:fs";
import type { ImageInspectInfo } from "dockerode";
import { messageOf, TillgreenError } from "../task/errors.js";
import { specName, type ImageSpec } from "../task/image-spec.js";
import type { Toolchain } from "../task/language.js";
import type { BuildContext } from "./base-image.js";
import { ensureBuilt, tagFor, type Recipe } from "./build.js";
import { statusOf } from "./engine.js";
import type { Environment } from "./host.js";
import { finished } from "./progress.js";

// Images that start from a user's own, or that add packages.

const PACKAGES = "/opt/tillgreen-packages";

/** What an installer must know to reach the registry that the host uses. It stays in the build cache, not in the image. */
export const REGISTRY_VARIABLES = ["PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "npm_config_registry"];

const TOOLS: Record<Toolchain, string> = {
  python: "python3",
  node: "node",
  go: "go",
  rust: "rustc",
  java: "javac",
  cpp: "g++",
};

/** `ours` is the id of the image of ours to start from, or with a user's own to take /opt/tillgreen from. */
export async function ensureDerived(context: BuildContext, spec: ImageSpec, ours: string): Promise<string> {
  const own = spec.image === undefined ? undefined : await ensurePulled(context, spec.image);

  const stages = own ? ownStages(spec, own, ours) : [`FROM ${ours} AS prepared`];
  if (spec.needsNpm && !own) stages.push(providing("npm", "npm"));
  if (spec.packages.length > 0) stages.push(...packageStages(spec));

  const dockerfile = { path: "Dockerfile", content: Buffer.from(`${stages.join("\n")}\n`) };
  const recipe: Recipe = {
    name: specName(spec),
    tag: tagFor("derived", [dockerfile]),
    files: [dockerfile, { path: "authorities.pem", content: authorities(context.env) }],
    advice:
      spec.packages.length > 0
        ? "Check the names of the packages, and that the engine can reach their registry."
        : "The end of its log says why.",
  };

  return ensureBuilt(context, recipe, async () => registrySettings(context.env));
}

export function registrySettings(env: Environment): Record<string, string> {
  const settings = REGISTRY_VARIABLES.flatMap((name) => {
    const value = env[name] ?? env[name.toUpperCase()];
    return value ? [[name, value]] : [];
  });

  return Object.fromEntries(settings);
}

async function ensurePulled({ engine, notify, signal }: BuildContext, name: string): Promise<ImageInspectInfo> {
  const image = engine.getImage(name);

  try {
    return await image.inspect();
  } catch (error) {
    if (statusOf(error) !== 404 && statusOf(error) !== 400) throw error;
  }

  try {
    notify(`Pulling ${name}.`);

    // Without a tag, the engine would pull every one.
    const tagged = /[:@][^/]*$/.test(name) ? name : `${name}:latest`;
    await finished(engine, await engine.pull(tagged, { abortSignal: signal }), "");
    return await image.inspect();
  } catch (error) {
    signal?.throwIfAborted();
    throw new TillgreenError(
      `The engine has no image ${name}, and could not pull it (${messageOf(error).trim()}). ` +
        "Check its name, or build or pull it with docker first.",
    );
  }
}

function ownStages({ toolchain, needs }: ImageSpec, { Id, Config }: ImageInspectInfo, ours: string): string[] {
  // A VOLUME would be a writable folder on the host's disk, and only a copy of the image is rid of it.
  const start =
    Object.keys(Config.Volumes ?? {}).length === 0
      ? [`FROM ${Id} AS prepared`]
      : [`FROM ${Id} AS own`, "FROM scratch AS prepared", "COPY --from=own / /", ...(Config.Env ?? []).map(setting)];

  const stages = [`FROM ${ours} AS ours`, ...start, "USER 0:0"];
  if (needs === "supervisor") return [...stages, "COPY --from=ours /supervisor /opt/tillgreen/supervisor"];

  const tool = TOOLS[toolchain];
  stages.push("COPY --from=ours /opt/tillgreen /opt/tillgreen", requiring(`command -v ${tool}`, `${tool} on its PATH`));

  if (needs === "adapter" && toolchain === "python") {
    stages.push(requiring("python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))'", "Python 3.11 or later"));
    stages.push("RUN python3 -m compileall -q /opt/tillgreen/python");
  }
  if (needs === "adapter" && toolchain === "node") {
    stages.push(requiring("node -e 'process.exit(+(parseInt(process.versions.node) < 20))'", "Node 20 or later"));
  }

  return stages;
}

function setting(variable: string): string {
  const [name, ...value] = variable.split("=");

  return `ENV ${name}="${value
    .join("=")
    .replace(/["$\\]/g, "\\$&")
    .replaceAll("\n", " ")}"`;
}

function requiring(test: string, what: string): string {
  return `RUN ${test} >/dev/null || { echo "The image needs ${what}."; exit 1; }`;
}

export function providing(tool: string, debianPackage: string): string {
  return `RUN ${tool} --version || { ${aptInstall(debianPackage)}; }`;
}

export function aptInstall(packages: string): string {
  return `apt-get update && apt-get install --yes --no-install-recommends ${packages} && rm -rf /var/lib/apt/lists/*`;
}

/** The installer runs in a stage of its own, and only what it installed is kept. */
function packageStages({ toolchain, packages }: ImageSpec): string[] {
  const run = (...argv: string[]): string => `RUN ${JSON.stringify([...argv, ...packages.toSorted()])}`;
  const settings = ["COPY authorities.pem /authorities.pem", ...REGISTRY_VARIABLES.map((name) => `ARG ${name}`)];

  if (toolchain === "python") {
    return [
      "FROM prepared AS installer",
      providing("python3 -m pip", "python3-pip"),
      ...settings,
      "RUN cat /etc/ssl/certs/ca-certificates.crt >> /authorities.pem || true",
      run("python3", "-m", "pip", "install", "--cert=/authorities.pem", "--prefer-binary", `--target=${PACKAGES}`),
      "FROM prepared",
      `COPY --from=installer ${PACKAGES} ${PACKAGES}`,
      `ENV PYTHONPATH=${PACKAGES}\${PYTHONPATH:+:$PYTHONPATH} PATH=${PACKAGES}/bin:$PATH`,
    ];
  }

  // Node looks in /node_modules from every folder.
  return [
    "FROM prepared AS installer",
    providing("npm", "npm"),
    ...settings,
    "ENV NODE_EXTRA_CA_CERTS=/authorities.pem",
    run("npm", "install", `--prefix=${PACKAGES}`, "--ignore-scripts", "--no-audit", "--no-fund"),
    "FROM prepared",
    `COPY --from=installer ${PACKAGES}/node_modules /node_modules`,
    "ENV PATH=/node_modules/.bin:$PATH",
  ];
}

/** The certificates that the host trusts, since a company's proxy signs with its own. */
export function authorities(env: Environment): Buffer {
  const named = [env.SSL_CERT_FILE, env.PIP_CERT, env.NODE_EXTRA_CA_CERTS, "/etc/ssl/certs/ca-certificates.crt"];
  const files = [...new Set(named)].flatMap((path) => (path && existsSync(path) ? [readFileSync(path, "utf8")] : []));

  return Buffer.from(files.map((text) => `${text}\n`).join(""));
}
