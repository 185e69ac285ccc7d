const BLOCK = 8192;

/** Numbers by index, which take eight bytes each however many there are. One that was never set is 0. */
export class NumberList {
  private readonly blocks: Float64Array[] = [];

  get(index: number): number {
    return this.blocks[Math.floor(index / BLOCK)]?.[index % BLOCK] ?? 0;
  }

  set(index: number, value: number): void {
    (this.blocks[Math.floor(index / BLOCK)] ??= new Float64Array(BLOCK))[index % BLOCK] = value;
  }
}
