import type { StoredBlob } from "../../../input/blob.js";
import { type Project, TOOLS } from "../../image-spec.js";
import type { SandboxFile } from "../../sandbox.js";
import { readSources } from "../../sources.js";
import { tarOf } from "../tar.js";
import { authorities } from "./build-network.js";
import { type BuildContext, imageId, tagFor } from "./build.js";
import { aptInstall, ensureWithTools, installIfMissing } from "./derived-image.js";
import { install } from "./installer.js";

export const KEPT = "/opt/tillgreen-project";

/** Where the dependencies that were installed into the tree really are. Links in the tree lead there. */
export const KEPT_FROM_THE_TREE = `${KEPT}/work`;

/** Where a Python project's dependencies go. It comes first on PATH if it is asked for. */
export const PYTHON_ENVIRONMENT = `${KEPT}/venv`;

const PYTHON_SETTINGS = [
  `VIRTUAL_ENV=${PYTHON_ENVIRONMENT}`,
  `UV_PROJECT_ENVIRONMENT=${PYTHON_ENVIRONMENT}`,
  `PATH=${PYTHON_ENVIRONMENT}/bin:$PATH`,
];

/** What the steps need of a project's tree. It is asked for only if there are any. */
export type ProjectFiles = (project: Project & { tree: StoredBlob }) => Promise<{
  locks: SandboxFile[];
  archive: () => Promise<Buffer>;
}>;

/** The id of an image that has a project's runner and dependencies. */
export async function ensureProjectImage(
  context: BuildContext,
  start: string,
  project: Project & { tree: StoredBlob },
  filesOf: ProjectFiles,
): Promise<string> {
  const { tools, debian_packages: debianPackages, steps } = project;
  const apt = debianPackages.length > 0 ? [`RUN ${aptInstall(debianPackages.toSorted().join(" "))}`] : [];

  const withTools = await ensureWithTools(
    context,
    start,
    [...tools.map((tool) => installIfMissing(tool, TOOLS[tool])), ...apt],
    {
      name: "this project's tools",
      advice: "Check the names given to --apt, or name an image that has the tools with --image.",
    },
  );
  if (steps.length === 0) return withTools;

  const { locks, archive } = await filesOf(project);
  const script = steps.join("\n");
  const settings = project.has_python_environment ? PYTHON_SETTINGS : [];
  const scripts = readSources("project");
  const tag = tagFor(
    "project",
    [{ path: "steps", content: [...settings, script].join("\n") }, ...scripts, ...locks],
    withTools,
  );

  const existing = await imageId(context.engine, tag);
  if (existing) return existing;

  const advice =
    "Say how to install them with --setup COMMAND, or name an image that has them with --image and --setup true. " +
    'A task has "repository.setup" and "image" for that.';

  return install(context, { name: "this project's runner and dependencies", tag, advice }, async (startFrom) => {
    const container = await startFrom(withTools);
    const exported = settings.map((setting) => `export ${setting.replace(/=(.*)/, '="$1"')}\n`).join("");

    await container.run(["mkdir", "-p", KEPT, "/work"]);
    await container.put(
      await tarOf([...scripts, { path: "authorities.pem", content: authorities(context.env) }]),
      KEPT,
    );
    await container.put(await archive(), "/work");
    await container.run(["sh", `${KEPT}/set-up.sh`, exported + script]);
    await container.commit(settings.map((setting) => `ENV ${setting}`));
  });
}
