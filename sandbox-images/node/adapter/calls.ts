import { clip, show } from "./show.js";

export const NO_RESULT = Symbol("no result");

/** A call of the tests to the candidate, remembered for feedback. It is put into words only if somebody asks. */
export class Call {
  result: unknown = NO_RESULT;

  private text = "";

  constructor(
    private readonly name: string,
    private readonly args: readonly unknown[],
    readonly number: number,
  ) {}

  describe(): string {
    this.text ||= clip(`${this.name}(${this.args.slice(0, 40).map(show).join(", ")})`);

    return this.text;
  }
}
