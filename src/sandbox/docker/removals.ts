import type { Container } from "./container.js";
import type { Engine } from "./engine/engine.js";
import { remove, sweep } from "./sweep.js";

/** Removes containers without keeping anybody waiting. It begins with those of dead owners. */
export class Removals {
  private readonly chores = new Set<Promise<void>>();

  /** An engine that was away could not remove these, and no sweep will while we live. */
  private readonly leftOver = new Set<string>();

  constructor(private readonly engine: Engine) {
    this.inBackground(sweep(engine));
  }

  readonly discard = (container: Container): void => {
    container.hangUp();
    this.inBackground(container.ended().then(() => this.remove(container.name)));
  };

  /** Tries again to remove the containers that the engine failed to. */
  async retry(): Promise<void> {
    await Promise.all(Array.from(this.leftOver, (name) => this.remove(name)));
  }

  async finish(): Promise<void> {
    while (this.chores.size > 0) await Promise.all(this.chores);
    await this.retry();
  }

  private inBackground(chore: Promise<void>): void {
    const tracked = chore.finally(() => this.chores.delete(tracked));
    this.chores.add(tracked);
  }

  private async remove(name: string): Promise<void> {
    if (await remove(this.engine, name)) this.leftOver.delete(name);
    else this.leftOver.add(name);
  }
}
