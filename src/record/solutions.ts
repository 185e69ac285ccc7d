import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname, extname, join } from "node:path";
import { admit } from "../check/suites.js";
import { mainPathOf } from "../draft/paths.js";
import { withPrelude } from "../draft/prelude.js";
import { PATCH_FILE } from "../draft/repository.js";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "../host/permissions.js";
import { draftOf, type Task } from "../task/task.js";
import { FILES } from "./folder.js";
import type { RunFolder } from "./inputs.js";
import type { Result } from "./results.js";

const LONGEST_STEM = 80;

/** Writes the code of `run`'s samples to solutions/. No id or draft can steer a path, or collide with another. */
export class Solutions {
  private readonly stems = new Map<string, string>();

  constructor(private readonly folder: RunFolder) {
    const taken = new Set<string>();

    for (const id of folder.tasks.ids()) {
      const safe = id.replace(/[^\w-]+/g, "_").replace(/^(-|(con|prn|aux|nul|com\d|lpt\d)$)/i, "_$1");
      const short = safe.slice(0, LONGEST_STEM);

      // Some file systems ignore case.
      const stem = taken.has(short.toLowerCase()) ? `${short}~${this.stems.size}` : short;
      taken.add(stem.toLowerCase());
      this.stems.set(id, stem);
    }
  }

  /** Where a row's code belongs within the run folder. Ready-made candidates are not written again. */
  pathOf(task: Task, row: Result): string | undefined {
    const { models, generate_only } = this.folder.manifest.settings;
    // An empty patch is no solution.
    if (row.code === null || !models || generate_only || (row.code === "" && mainPathOf(task) === PATCH_FILE))
      return undefined;
    if (row.files)
      return typeof admit(task, task.tests, draftOf(task, row.files)) === "string" ? undefined : this.stemOf(task, row);

    return this.stemOf(task, row) + extensionOf(task);
  }

  /** Returns the path of the file, or of the folder for a draft of several, if there is one. */
  async write(task: Task, row: Result): Promise<string | undefined> {
    const { dir } = this.folder;
    const path = this.pathOf(task, row);
    if (path === undefined) return undefined;

    // An attempt that was the best before `resume` may have had other files.
    const earlier = join(dir, this.stemOf(task, { ...row, passed: false }));
    await rm(earlier, { force: true, recursive: true });
    await rm(earlier + extensionOf(task), { force: true });

    for (const [inner, content] of Object.entries(row.files ?? { "": withPrelude(task, row.code ?? "") })) {
      await mkdir(dirname(join(dir, path, inner)), { recursive: true, mode: PRIVATE_FOLDER });
      await writeFile(join(dir, path, inner), content, { mode: PRIVATE_FILE });
    }

    return path;
  }

  private stemOf(task: Task, { sample, passed }: Result): string {
    const { manifest, tasks } = this.folder;
    const number = manifest.samples > tasks.size ? `.${sample}` : "";

    return `${FILES.solutions}/${this.stems.get(task.id)}${number}${passed ? "" : ".best-attempt"}`;
  }
}

function extensionOf(task: Task): string {
  return extname(mainPathOf(task)).replace(/[^\w.+]/g, "_");
}
