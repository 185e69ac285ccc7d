import type { z } from "zod";
import { jsonIn } from "../input/text.js";

/** Keeps the end of a stream, however long it grows. */
export class Tail {
  private kept: Buffer = Buffer.alloc(0);
  private total = 0;

  constructor(private readonly size: number) {}

  add(bytes: Buffer): void {
    this.total += bytes.length;
    this.kept = Buffer.concat([this.kept, bytes.subarray(-this.size)]).subarray(-this.size);
  }

  clear(): void {
    this.kept = Buffer.alloc(0);
  }

  get text(): string {
    return this.kept.toString();
  }

  get isCut(): boolean {
    return this.total > this.size;
  }
}

/** Tells whether a stream ever matched a pattern, also where a short match spans two chunks. */
export class PatternWatcher {
  hasSeen = false;
  private recent = "";

  constructor(private readonly pattern: RegExp | undefined) {}

  add(bytes: Buffer): void {
    if (!this.pattern || this.hasSeen) return;

    const text = this.recent + bytes.toString("latin1");
    this.hasSeen = this.pattern.test(text);
    this.recent = text.slice(-200);
  }
}

/** Reads a report: one JSON message a line. After anything else it is broken for good, and reads no more. */
export class ReportReader<Message> {
  broken = false;

  private pieces: Buffer[] = [];
  private pending = 0;

  constructor(
    private readonly schema: z.ZodType<Message>,
    private readonly longestLine: number,
    private readonly onMessage: (message: Message) => void,
  ) {}

  add(bytes: Buffer): void {
    let rest = bytes;

    while (!this.broken && rest.length > 0) {
      const end = rest.indexOf("\n");
      const piece = end === -1 ? rest : rest.subarray(0, end);

      this.pieces.push(piece);
      this.pending += piece.length;
      this.broken = this.pending > this.longestLine;

      if (end === -1 || this.broken) return;

      this.finishLine();
      rest = rest.subarray(end + 1);
    }
  }

  private finishLine(): void {
    const line = Buffer.concat(this.pieces).toString();
    this.pieces = [];
    this.pending = 0;

    const message = this.schema.safeParse(jsonIn(line));
    if (message.success) this.onMessage(message.data);
    else this.broken = true;
  }
}
