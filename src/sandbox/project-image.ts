import type { BuildContext } from "./base-image.js";
import { ensureBuilt, tagFor } from "./build.js";
import { aptInstall, authorities, providing, REGISTRY_VARIABLES, registrySettings } from "./derived-image.js";
import { readSources } from "./images.js";
import type { SandboxFile } from "./sandbox.js";

const KEPT = "/opt/tillgreen-project";

/** Where the dependencies that were installed into the tree really are. Links in the tree lead there. */
export const KEPT_FROM_THE_TREE = `${KEPT}/work`;

/** Where a Python project's dependencies go. It comes first on PATH if it is asked for. */
export const PYTHON_ENVIRONMENT = `${KEPT}/venv`;

/** What a project's image adds to the one that it starts from. */
export interface ProjectRecipe {
  /** Debian's packages, each with a program that answers `--version` if it is not needed. */
  tools: [program: string, debianPackages: string][];

  /** Those that the user asked for. */
  debianPackages: string[];

  /** Shell commands, run with the network in a copy of the tree. */
  steps: string[];
  hasPythonEnvironment: boolean;

  /** The files that decide what the steps install. The image is built again only if one of them changes. */
  locks: SandboxFile[];
  archive: () => Promise<Buffer>;
}

/** The id of an image that has a project's runner and dependencies. */
export async function ensureProjectImage(
  context: BuildContext,
  start: string,
  project: ProjectRecipe,
): Promise<string> {
  const { tools, debianPackages, steps, locks } = project;
  if (tools.length + debianPackages.length + steps.length === 0) return start;

  const settings = `VIRTUAL_ENV=${PYTHON_ENVIRONMENT} UV_PROJECT_ENVIRONMENT=${PYTHON_ENVIRONMENT}`;
  const installing = [
    `COPY set-up.sh authorities.pem ${KEPT}/`,
    ...(project.hasPythonEnvironment ? [`ENV ${settings} PATH=${PYTHON_ENVIRONMENT}/bin:$PATH`] : []),
    ...REGISTRY_VARIABLES.map((name) => `ARG ${name}`),
    "ADD tree.tar /work/",
    `RUN ${JSON.stringify(["sh", `${KEPT}/set-up.sh`, steps.join("\n")])}`,
  ];

  const lines = [
    `FROM ${start}`,
    ...tools.map((tool) => providing(...tool)),
    ...(debianPackages.length > 0 ? [`RUN ${aptInstall(debianPackages.toSorted().join(" "))}`] : []),
    ...(steps.length > 0 ? installing : []),
  ];
  const files = [{ path: "Dockerfile", content: `${lines.join("\n")}\n` }, ...readSources("project")];

  const recipe = {
    name: "this project's runner and dependencies",
    tag: tagFor("project", [...files, ...(steps.length > 0 ? locks : [])]),
    files,
    advice:
      "Say how to install them with --setup COMMAND, or name an image that has them with --image and --setup true.",
  };

  return ensureBuilt(context, recipe, async () => {
    files.push({ path: "authorities.pem", content: authorities(context.env) });
    if (steps.length > 0) files.push({ path: "tree.tar", content: await project.archive() });

    return registrySettings(context.env);
  });
}
