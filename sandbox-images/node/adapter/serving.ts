// The candidate's end of the wire. It is at the candidate's mercy, and nothing depends on it behaving.

import { chainOf, isObject } from "./classes.js";
import { exit } from "./host.js";
import type { LookUp } from "./load.js";
import { THE_MODULE } from "./operations.js";
import { Peer } from "./peer.js";
import { text } from "./shapes.js";
import { showTraceback } from "./show.js";
import type { Fate } from "./wire.js";

export class CandidatePeer extends Peer {
  override readonly trustsThem = true;

  /** Those of the classes that the tests have asked for. */
  private readonly prototypes = new Set<unknown>();
  private drainId = 0;

  constructor(private readonly lookUp: LookUp) {
    super();

    process.on("beforeExit", () => {
      this.post("drained", this.drainId);
      this.wire.socket.ref();
    });
  }

  override keeps(value: object): boolean {
    return this.prototypes.size > 0 && chainOf(value).some((link) => this.prototypes.has(link));
  }

  override explain(error: Error): string {
    return showTraceback(error);
  }

  override abandon(why: Fate): never {
    return exit(why === "closed" ? 0 : 1);
  }

  override refuse(operation: string): never {
    this.post("unsendable", 0, [operation]);
    return exit(1);
  }

  protected override hear(_kind: string, id: number): void {
    this.drainId = id;
    this.wire.socket.unref();
  }

  protected override perform(operation: string, operands: unknown[]): unknown {
    if (operation === "call" && operands[1] === THE_MODULE) operands[1] = this.lookUp("this");
    if (operation !== "name") return super.perform(operation, operands);

    const value = this.lookUp(text(operands[0]));
    if (typeof value !== "function") return value;

    // After `const parse = Number` the call must still come here, or it would not count as a use.
    if (Reflect.get(globalThis, value.name) === value && !(value.prototype instanceof Error))
      return value.bind(undefined);

    if (isObject(value.prototype)) this.prototypes.add(value.prototype);
    return value;
  }
}
