import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { cargoFormat, goFormat, nodeSpecFormat, tapFormat, totalsFormat, type Format } from "./formats.js";
import type { Runner } from "./runners.js";
import type { Tally } from "./tally.js";

const LONGEST_LINE = 2000;

/** pytest has none, since it is made to write a report. */
const FORMATS: Record<Runner, ((tally: Tally) => Format)[]> = {
  pytest: [],
  node: [tapFormat, nodeSpecFormat],
  go: [goFormat],
  cargo: [cargoFormat],
  unittest: [totalsFormat],
  jest: [totalsFormat],
  mocha: [totalsFormat],
};

/** Reads results from what runners print. A solution prints there too, so only their own formats are looked for. */
export class Transcript {
  private readonly formats: Format[];
  private readonly streams = new Map<string, { decoder: StringDecoder; rest: string }>();

  constructor(
    runners: readonly Runner[],
    private readonly tally: Tally,
  ) {
    const formats = runners.length === 0 ? [tapFormat] : runners.flatMap((runner) => FORMATS[runner]);

    this.formats = [...new Set(formats)].map((format) => format(tally));
  }

  add(channel: string, bytes: Buffer): void {
    if (this.formats.length === 0) return;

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
