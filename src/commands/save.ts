import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { mainPathOf, takesSeveralFiles } from "../draft/paths.js";
import { messageOf, TillgreenError } from "../errors.js";
import { isFolder } from "../input/files.js";
import { readTasks } from "../record/inputs.js";
import { readResults } from "../record/results.js";
import { TaskTable } from "../task/task-table.js";

export function assertCanSave(path: string, tasks: TaskTable): void {
  const [task] = tasks;
  if (!task || tasks.size > 1) {
    throw new TillgreenError(
      (name) =>
        `${name("save")}: it takes one task's solution, and this run has ${tasks.size} tasks. Pick one with ${name("only")}.`,
    );
  }

  if (takesSeveralFiles(task)) {
    if (existsSync(path) && !isFolder(path)) {
      throw new TillgreenError(
        (name) => `${name("save")}: ${path} is a file, and this solution may be several. Name a folder.`,
      );
    }
  } else if (isFolder(path) || path.endsWith("/")) {
    throw new TillgreenError((name) => `${name("save")}: ${path} is a folder. Name a file.`);
  }
}

/** Copies a run's first solution to `path`, which is a folder if the task takes several files. Without one, whatever is there stays. */
export async function saveSolution(dir: string, path: string): Promise<void> {
  const [task] = await readTasks(dir);

  for await (const { passed, file } of readResults(dir)) {
    if (!passed || file === undefined) continue;

    const source = join(dir, file);
    const isForFolder = task !== undefined && takesSeveralFiles(task);

    try {
      if (isFolder(source) && !isForFolder) throw new Error("the solution has several files");

      return await copy(source, isForFolder && !isFolder(source) ? join(path, mainPathOf(task)) : path);
    } catch (error) {
      throw new TillgreenError((name) => `${name("save")}: ${messageOf(error)}. The solution is safe in ${source}.`);
    }
  }
}

/** The copies get the usual permissions, and not the run folder's. */
async function copy(source: string, target: string): Promise<void> {
  if (isFolder(source)) {
    for (const name of await readdir(source)) await copy(join(source, name), join(target, name));
    return;
  }

  // A link that is already there is replaced, and not followed.
  await mkdir(dirname(target), { recursive: true });
  await rm(target, { force: true });
  await writeFile(target, await readFile(source));
}
