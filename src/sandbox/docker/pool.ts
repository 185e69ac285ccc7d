/** Any member of a kind can stand in for any other. */
export interface PoolKind {
  /** The run that its members serve. They serve no other. */
  owner: string;

  /** All else that tells them apart. */
  key: string;

  /** Those in which candidates could read tests have room of their own, since one check can need one of each. */
  exposesTests?: boolean;
}

interface Idle<Member> extends PoolKind {
  member: Member;
  since: number;
  expiry: NodeJS.Timeout;
}

/** A member that nobody has asked for in this long is given up. */
const LONGEST_IDLE_MS = 120_000;

/** One that has waited this long gives way to a kind that is being asked for. Sooner, two kinds would push each other out. */
const STALE_AFTER_MS = 2000;

/** A batch takes turns between kinds, such as a compiler's and its program's, and each may keep a full set. */
const KINDS_KEPT = 4;

/** Containers that wait for a check. At most `size` are started ahead, and a few times as many are kept for reuse. */
export class Pool<Member> {
  /** The oldest first. */
  private idle: Idle<Member>[] = [];

  constructor(
    private size: number,
    private readonly discard: (member: Member) => void,
  ) {}

  get owners(): string[] {
    return [...new Set(this.idle.map(({ owner }) => owner))];
  }

  /** The member of a kind that has waited longest. */
  take({ owner, key }: PoolKind): Member | undefined {
    const found = this.idle.find((each) => each.owner === owner && each.key === key);

    return found && this.remove(found);
  }

  /** Adds a new member, if there is room or another kind's has gone stale. */
  stock(kind: PoolKind, make: () => Member): void {
    const stale = this.competitorsOf(kind).find(
      ({ owner, key, since }) =>
        (owner !== kind.owner || key !== kind.key) && performance.now() - since > STALE_AFTER_MS,
    );

    if (this.competitorsOf(kind).length >= this.size && stale) this.discard(this.remove(stale));
    if (this.competitorsOf(kind).length < this.size) this.add(kind, make());
  }

  /** Adds a member that has just been of use. The oldest makes room for it. */
  add(kind: PoolKind, member: Member): void {
    const expiry = setTimeout(() => this.discard(this.remove(added)), LONGEST_IDLE_MS).unref();
    const added = { ...kind, member, since: performance.now(), expiry };

    this.idle.push(added);

    const rivals = this.competitorsOf(kind);
    if (rivals.length > KINDS_KEPT * this.size) this.discard(this.remove(rivals[0] ?? added));
  }

  retire(owner: string): void {
    for (const each of this.idle) if (each.owner === owner) this.discard(this.remove(each));
  }

  /** Discards every member, and any that is added later. */
  close(): void {
    this.size = 0;
    for (const owner of this.owners) this.retire(owner);
  }

  private competitorsOf({ exposesTests }: PoolKind): Idle<Member>[] {
    return this.idle.filter((each) => each.exposesTests === exposesTests);
  }

  private remove(removed: Idle<Member>): Member {
    clearTimeout(removed.expiry);
    this.idle = this.idle.filter((each) => each !== removed);

    return removed.member;
  }
}
