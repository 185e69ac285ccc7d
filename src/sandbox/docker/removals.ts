import { LRUCache } from "lru-cache";
import type { Container } from "./container.js";
import type { Engine } from "./engine/engine.js";
import { listOwned, remove, sweep } from "./sweep.js";

const MOST_REMEMBERED = 5000;

/** Removes containers without keeping anybody waiting. It begins with those of dead owners. */
export class Removals {
  private readonly pending = new Set<Promise<void>>();

  /**
   * The names of the containers that were given up last. A sweep skips them for as long as this process lives, and an
   * engine that is restarting can keep one, whatever it answered.
   */
  private readonly discarded = new LRUCache<string, true>({ max: MOST_REMEMBERED });

  constructor(private readonly engine: Engine) {
    this.inBackground(sweep(engine));
  }

  readonly discard = (container: Container): void => {
    container.hangUp();
    this.inBackground(container.ended().then(() => this.remove(container.name)));
  };

  /** Tries again to remove those that the engine still has. */
  async retry(): Promise<void> {
    const listed = this.discarded.size > 0 ? await listOwned(this.engine) : [];
    const left = listed.filter(({ Names }) => Names.some((name) => this.discarded.has(name.replace(/^\//, ""))));

    await Promise.all(left.map(({ Id }) => remove(this.engine, Id)));
  }

  async finish(): Promise<void> {
    while (this.pending.size > 0) await Promise.all(this.pending);
    await this.retry();
  }

  private inBackground(removal: Promise<void>): void {
    const tracked = removal.finally(() => this.pending.delete(tracked));
    this.pending.add(tracked);
  }

  private async remove(name: string): Promise<void> {
    await remove(this.engine, name);
    this.discarded.set(name, true);
  }
}
