import { availableParallelism } from "node:os";
import { posix } from "node:path";
import { ROOMY_LIMITS } from "../../check/kinds/repository.js";
import type { Repository, StoredTree } from "../../draft/repository.js";
import type { FixSettings } from "../../loop/settings.js";
import { planProject } from "../../repository/project/plan.js";
import { commandIn, type Workspace } from "../../repository/workspace.js";
import { PLACES } from "../../sandbox/docker/restrictions.js";
import { type LimitOverrides, withLimits } from "../../sandbox/limits.js";
import type { Task } from "../../task/task.js";

export interface Asked extends LimitOverrides {
  prompt?: string;
  mustPass?: string[];
  image?: string;
}

/** The one task of a run of `fix`, as far as it is known before its tree is read. */
export function bareTask(command: string, asked: Asked): Task {
  const { prompt, mustPass, image } = asked;
  const goal = mustPass
    ? `Make the tests that match ${mustPass.join(", ")} pass, and break none that passes. The command is: ${command}`
    : `Make this command pass: ${command}`;

  return {
    id: "fix",
    prompt: prompt === undefined ? goal : `${prompt}\n\n${goal}`,
    language: "python",
    entry_point: "",
    prompt_is_code: false,
    preamble: "",
    tests: { kind: "repository", command, files: [], must_pass: mustPass, is_repair: true },
    limits: withLimits({ ...ROOMY_LIMITS, cpus: Math.min(4, availableParallelism()) }, asked),
    image,
  };
}

/** The user's patterns are from the folder that `fix` was started in, and a repository's from its top. */
export function rulesOf({ root, folder, protect, allow }: FixSettings): Repository {
  const fromTop = (pattern: string): string => {
    if (pattern.startsWith(`${root}/`)) return pattern.slice(root.length);

    return folder !== undefined && /\/.|^\.\/?$/.test(pattern) ? posix.join("/", folder, pattern) : pattern;
  };

  return { folder, protect: protect.map(fromTop), allow: allow.map(fromTop) };
}

/**
 * The same task with its repository, and with no path of this machine in its command. The stored tree lacks the
 * `withheld` files, so they are protected, lest a writer make new ones in their place.
 */
export function withRepository(
  task: Task,
  workspace: Workspace,
  fix: FixSettings,
  tree: StoredTree,
  withheld: readonly string[] = [],
): Task {
  if (task.tests?.kind !== "repository") throw new TypeError("a task of fix has other tests");

  const { language = task.language, ...plan } = fix.on_host
    ? {}
    : planProject({ ...workspace, setup: fix.setup }, task.image === undefined, fix.apt);

  const rules = rulesOf(fix);
  const protect = [...(rules.protect ?? []), ...withheld.map((path) => `/${path}`)];

  return {
    ...task,
    language,
    repository: { ...rules, protect, ...plan, tree },
    tests: { ...task.tests, command: commandIn(PLACES.candidate.home, workspace) },
  };
}
