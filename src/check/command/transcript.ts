import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import type { TranscriptFormat } from "./formats.js";
import type { Tally } from "./tally.js";

const LONGEST_LINE = 2000;

/** Reads results from what a program prints, line by line. */
export class Transcript {
  private readonly formats: TranscriptFormat[];
  private readonly streams = new Map<string, { decoder: StringDecoder; rest: string }>();

  constructor(
    formats: readonly ((tally: Tally) => TranscriptFormat)[],
    private readonly tally: Tally,
  ) {
    this.formats = formats.map((format) => format(tally));
  }

  add(channel: string, bytes: Buffer): void {
    const stream = this.streams.get(channel) ?? { decoder: new StringDecoder(), rest: "" };
    this.streams.set(channel, stream);

    const lines = (stream.rest + stream.decoder.write(bytes)).split("\n");
    stream.rest = (lines.pop() ?? "").slice(0, LONGEST_LINE);

    for (const line of lines) {
      const plain = stripVTControlCharacters(line.slice(0, LONGEST_LINE)).trimEnd();
      for (const format of this.formats) format.read(plain);
    }
  }

  finish(): Tally {
    for (const channel of this.streams.keys()) this.add(channel, Buffer.from("\n"));
    for (const format of this.formats) format.finish?.();

    return this.tally;
  }
}
