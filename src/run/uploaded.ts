import { blobsOf } from "../check/suites.js";
import type { StoredBlob } from "../input/blob.js";
import { MIB } from "../input/quantity.js";
import { RunStore } from "../queue/store.js";
import { blobsIn, type RunFolder } from "../record/inputs.js";
import { Task } from "../task/task.js";

/** Tasks that no live sample needs stay in Redis up to this size, since later samples may. */
const MOST_UNUSED_BYTES = 16 * MIB;

/** Which of a run's tasks and blobs Redis has been given. */
export class Uploaded {
  private readonly tasks = new Map<string, { bytes: number; blobs: StoredBlob[] }>();
  private readonly blobs = new Map<string, StoredBlob>();
  private bytes = 0;

  constructor(
    private readonly folder: RunFolder,
    private readonly store: RunStore,
  ) {}

  /** Gives Redis a task's blobs. Returns the size of the task itself if it has yet to be submitted, or else 0. */
  async add(task: Task): Promise<number> {
    if (this.tasks.has(task.id)) return 0;

    const blobs = blobsOf(task);
    for (const stored of blobs.filter(({ hash }) => !this.blobs.has(hash))) {
      await this.store.putBlob(stored, blobsIn(this.folder));
      this.blobs.set(stored.hash, stored);
    }

    const own = JSON.stringify(task).length;
    const bytes = blobs.reduce((total, stored) => total + stored.bytes, own);
    this.tasks.set(task.id, { bytes, blobs });
    this.bytes += bytes;

    return own;
  }

  isWithin(ids: Iterable<string>, bytes: number): boolean {
    return this.bytes <= bytes || this.bytesOf(ids) <= bytes;
  }

  private bytesOf(ids: Iterable<string>): number {
    return [...new Set(ids)].reduce((total, id) => total + (this.tasks.get(id)?.bytes ?? 0), 0);
  }

  /** Takes out of Redis what none of these tasks needs, once there is much of it. */
  async keepOnly(liveIds: Iterable<string>): Promise<void> {
    const live = new Set(liveIds);
    if (this.bytes - this.bytesOf(live) <= MOST_UNUSED_BYTES) return;

    // A live sample may have been submitted by an earlier process.
    const needed = new Set([...live].flatMap((id) => blobsOf(this.folder.tasks.get(id) ?? {})).map(({ hash }) => hash));
    const ids = [...this.tasks.keys()].filter((id) => !live.has(id));
    const blobs = [...this.blobs.values()].filter(({ hash }) => !needed.has(hash));

    for (const id of ids) this.tasks.delete(id);
    for (const { hash } of blobs) this.blobs.delete(hash);
    this.bytes = this.bytesOf(live);
    await this.store.drop(ids, blobs);
  }
}
