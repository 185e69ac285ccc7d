import type { Container } from "./container.js";
import type { Engine } from "./engine/engine.js";
import { remove, sweep } from "./sweep.js";

/** Removes containers without keeping anybody waiting. It begins with those of dead owners. */
export class Removals {
  private readonly pending = new Set<Promise<void>>();

  /** Containers that the engine failed to remove. A sweep skips them for as long as this process lives. */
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
    while (this.pending.size > 0) await Promise.all(this.pending);
    await this.retry();
  }

  private inBackground(removal: Promise<void>): void {
    const tracked = removal.finally(() => this.pending.delete(tracked));
    this.pending.add(tracked);
  }

  private async remove(name: string): Promise<void> {
    if (await remove(this.engine, name)) this.leftOver.delete(name);
    else this.leftOver.add(name);
  }
}
