// Data crosses as a copy. While both sides remember it, the two copies are kept alike, so that it behaves as one
// object would: a change shows on the other side, and what comes back is the very object that was sent.

import type { Shape } from "./shapes.js";

/** Every message costs a look at this many items, so only so much is remembered beyond the call that it was part of. */
const REMEMBERED_ITEMS = 2000;

/** What an object costs, however empty. */
const OVERHEAD = 32;

export interface Copy {
  id: number;
  tag: string;
  shape: Shape;
  value: object;

  /** Its contents when it last crossed. */
  crossed: unknown[];

  /** How many calls under way have it among their arguments. */
  holders: number;
}

export function areSame(first: readonly unknown[], second: readonly unknown[]): boolean {
  return first.length === second.length && first.every((item, index) => Object.is(item, second[index]));
}

function costOf({ shape, crossed }: Copy): number {
  const [bytes] = crossed;

  return OVERHEAD + crossed.length + (shape.parts && typeof bytes === "string" ? bytes.length / 8 : 0);
}

export class Shared {
  readonly byId = new Map<number, Copy>();
  readonly byValue = new Map<object, Copy>();

  /** With what each costs, the oldest first. */
  private readonly recent = new Map<Copy, number>();
  private cost = 0;

  /** One side counts in even numbers and the other in odd ones. */
  constructor(private nextId: number) {}

  add(tag: string, shape: Shape, value: object, given?: number): Copy {
    if (given !== undefined && given % 2 === this.nextId % 2 && given >= this.nextId) {
      throw new RangeError("that id is ours to give");
    }

    const id = given ?? this.nextId;
    if (given === undefined) this.nextId += 2;

    const copy = { id, tag, shape, value, crossed: [], holders: 0 };
    this.byId.set(id, copy);
    this.byValue.set(value, copy);
    return copy;
  }

  /** Those that the other side has not seen as they are now: of the recent ones, and of these. */
  changed(also: readonly Copy[]): Copy[] {
    return [...this.recent.keys(), ...also].filter(
      ({ shape, value, crossed }) => !areSame(shape.contents(value), crossed),
    );
  }

  /**
   * The data of a message is remembered whole or not at all, and the outermost is forgotten first. Otherwise an array
   * could be sent back with old copies of its items, and they would replace the real ones.
   */
  hold(copies: readonly Copy[]): void {
    for (const copy of copies) {
      copy.holders += 1;
      this.leaveRecent(copy);
    }

    const worthKeeping = copies.filter(({ tag }) => tag !== "listing");
    if (worthKeeping.reduce((total, copy) => total + costOf(copy), 0) > REMEMBERED_ITEMS) return;

    for (const copy of worthKeeping) {
      this.recent.set(copy, costOf(copy));
      this.cost += costOf(copy);
    }

    for (const oldest of this.recent.keys()) {
      if (this.cost <= REMEMBERED_ITEMS) break;

      this.leaveRecent(oldest);
      this.forgetIfUnused(oldest);
    }
  }

  release(copies: readonly Copy[]): void {
    for (const copy of copies) {
      copy.holders -= 1;
      this.forgetIfUnused(copy);
    }
  }

  private leaveRecent(copy: Copy): void {
    this.cost -= this.recent.get(copy) ?? 0;
    this.recent.delete(copy);
  }

  private forgetIfUnused(copy: Copy): void {
    if (copy.holders > 0 || this.recent.has(copy)) return;

    this.byId.delete(copy.id);
    this.byValue.delete(copy.value);
  }
}
