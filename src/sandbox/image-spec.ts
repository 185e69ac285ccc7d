import { createHash } from "node:crypto";
import { z } from "zod";
import { TillgreenError } from "../errors.js";
import type { StoredBlob } from "../input/blob.js";

/** The tools that one or more languages are run with. */
export interface Toolchain {
  name: string;

  /** The folder of sandbox-images/ whose image has it. */
  image: string;

  /** The program that a user's own image must have on its PATH. */
  program: string;

  /** Who installs a task's `packages`. Without one, it can have none. */
  installer?: keyof typeof PACKAGE_NAMES;

  /** What a user's own image needs for the adapter: a shell command that tells, its meaning, and a step to follow. */
  adapterNeeds?: { test: string; what: string; setUp?: string };

  /** Our image of it resolves "localhost" with no /etc/hosts. */
  resolvesLocalhost?: boolean;
}

/** The folders of sandbox-images/addons. Each adds what a benchmark's harness has to one of our images. */
export const Addon = z.enum([
  "bash-bc",
  "cpp-17",
  "cpp-boost",
  "go-testify",
  "java-tuples",
  "node-tsc",
  "python-3.11",
  "rust-crates",
]);
export type Addon = z.infer<typeof Addon>;

/** Programs that a project's image may gain, and Debian's packages for each. */
export const TOOLS = {
  npm: "npm",
  make: "make",
  git: "git",
  jq: "jq",
  bats: "bats",
  curl: "curl unzip",
  node: "nodejs",
  python: "python3 python-is-python3 python3-pytest",
  "python3 -m ensurepip": "python3-venv",
  "python3-config --includes && g++": "g++ python3-dev",
  "g++": "g++",
  cmake: "cmake make",
  mvn: "maven",
  gradle: "gradle",
  ruby: "ruby rake",
  php: "php-cli",
};
export type Tool = keyof typeof TOOLS;

export const debianPackage = z
  .string()
  .regex(/^[a-z\d][a-z\d+.-]+$/, "must be the name of one Debian package, such as less");

/** What a repository's image adds to the one that it starts from. */
export const Project = z.object({
  tools: z.array(z.custom<Tool>((name) => typeof name === "string" && Object.hasOwn(TOOLS, name))),
  /** Those that the user asked for. */
  debian_packages: z.array(debianPackage),

  /** Shell commands, run with the network in a copy of the tree. */
  steps: z.array(z.string()),
  has_python_environment: z.boolean(),
  /** The files that decide what the steps install. The image is built again only if one of them changes. */
  locks: z.array(z.string()),
});
export type Project = z.infer<typeof Project>;

/** A folder of an image that holds a repository. A sandbox's own mounts and programs leave no room in these. */
export const workdir = z
  .string()
  .regex(/^(\/\w[\w.@+-]*)+$/, "must be the absolute path of a folder in the image, such as /app")
  .refine(
    (path) => !/^\/(proc|sys|dev|tmp|sealed|opt\/tillgreen)(?![^/-])|^\/(opt|usr|etc|s?bin|lib\w*)$/.test(path),
    "is a folder that the sandbox needs for itself. Build the image with the repository elsewhere",
  );

export const commitId = z.string().regex(/^[\da-f]{7,64}$/, "must be the hash of a commit");

/** What decides the image that a program runs in. */
export interface ImageSpec {
  toolchain: Toolchain;
  image: string | undefined;
  addons?: readonly Addon[];
  packages: readonly string[];

  /** What a user's own image must be given: the supervisor, also the means to run a program, or also an adapter. */
  needs: "supervisor" | "toolchain" | "adapter";

  /** npm would double the size of the Node image, so it is added only for the commands that name it. */
  needsNpm: boolean;

  /** A repository that is in the user's image, and the commit that patches to it were made against. */
  workdir?: { path: string; commit?: string };
  /** The runner and the dependencies of a repository that is not. */
  project?: Project & { tree: StoredBlob };
}

// These go into a Dockerfile and an installer's arguments, so they can be no option, path or URL.
const PACKAGE_NAMES = {
  pip: {
    pattern: /^[a-z0-9][\w.-]*(\[[\w.,-]+\])? *(([=!<>~]=|[<>]) *(\d+!)?[\w.*+-]+ *(, *)?)*$/i,
    example: "sympy==1.13.3",
  },
  npm: { pattern: /^(@\w[\w.-]*\/)?\w[\w.-]*(@[\w^~<>=*][\w.+^~<>=*| -]*)?$/, example: "lodash@4" },
};
const ARCHIVE = /\.(whl|zip|tgz|tar(\.\w+)?)$/i;

export const imageName = z
  .string()
  .regex(/^[a-z0-9][\w.:/@-]{0,400}$/i, "must be the name of an image, such as python:3.13-slim");

export function problemWithPackages({
  toolchain,
  packages,
}: Pick<ImageSpec, "toolchain" | "packages">): string | undefined {
  if (packages.length === 0) return undefined;
  if (!toolchain.installer)
    return `are pip's or npm's, so ${toolchain.name} has none. Name an image that has what you need`;

  const { pattern, example } = PACKAGE_NAMES[toolchain.installer];
  const bad = packages.find((name) => name.length > 200 || !pattern.test(name) || ARCHIVE.test(name));

  return bad === undefined
    ? undefined
    : `${JSON.stringify(bad)} must be the name of a package, perhaps with a version, such as ${example}`;
}

/** An image could not be built, and these of its packages are why. */
export class PackagesFailed extends TillgreenError {
  constructor(
    message: string,
    readonly packages: readonly string[],
  ) {
    super(message);
  }
}

/** A readable name that is the same for all who can share an image. */
export function specName(spec: ImageSpec): string {
  const { toolchain, image, addons = [], packages, needs, needsNpm, workdir: inside, project } = spec;
  const digest = (value: object): string =>
    createHash("sha256").update(JSON.stringify(value)).digest("hex").slice(0, 16);
  const repository = inside ? [`${inside.path} ${digest(inside)}`] : project ? [`project ${digest(project)}`] : [];
  const start = image === undefined ? toolchain.name : `${image} (${toolchain.name} ${needs})`;

  return [needsNpm ? `${start} with npm` : start, ...addons, ...packages.toSorted(), ...repository].join(" + ");
}

/** The id of an image among those that were prepared, by their names. */
export function imageOf(spec: ImageSpec, images: Readonly<Record<string, string>>): string {
  const image = images[specName(spec)];
  if (image === undefined) throw new TypeError(`no image was prepared for ${specName(spec)}`);

  return image;
}

/** Whether a sandbox needs /etc/hosts for "localhost" to resolve. */
export function needsHostsFile({ toolchain, image }: ImageSpec): boolean {
  return image !== undefined || !toolchain.resolvesLocalhost;
}
