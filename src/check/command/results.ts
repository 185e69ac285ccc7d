import type { Channel } from "../../sandbox/sandbox.js";
import { cargoFormat, goFormat, tapFormat } from "./formats.js";
import { isJournal, readJournal } from "./journal.js";
import { Tally } from "./tally.js";
import { Transcript } from "./transcript.js";

/** The first line of the copy that sandbox-images/command/shim.sh keeps of a runner's output. */
const COPY = /^tillgreen: (go|cargo)\n/;

/** Maven loads no hook of ours, and writes no report when it finds no test. */
const MAVEN_RAN_NONE = /^(\[INFO\] )?Tests run: 0,/m;

export interface Reading {
  tally: Tally;

  /** Whether a runner was seen to start. If that reports nothing, no test has run. */
  isKnownRunner: boolean;
}

/** Gathers what our hooks report from a command's runners, the JUnit reports that it writes, and what it prints. */
export class Results {
  private readonly transcript = new Transcript([tapFormat, goFormat, cargoFormat], new Tally());
  private readonly reports: Buffer[][] = [[]];
  private hasRunNone = false;

  add(channel: Channel, bytes: Buffer): void {
    if (channel !== "file" && bytes.includes("Tests run: 0,"))
      this.hasRunNone ||= MAVEN_RAN_NONE.test(bytes.toString());

    if (channel !== "file") this.transcript.add(channel, bytes);
    else if (bytes.length > 0) this.reports.at(-1)?.push(bytes);
    else this.reports.push([]);
  }

  async read(): Promise<Reading> {
    const [hooked, junit] = [new Tally(), new Tally()];
    let isKnownRunner = false;

    for (const pieces of this.reports.slice(0, -1)) {
      const report = Buffer.concat(pieces).toString();

      const isOurs = readOurs(report, hooked);
      isKnownRunner ||= isOurs;

      // With `--format junit`, Rust's test programs print a report each, on one line.
      for (const xml of isOurs ? (report.match(/^<\?xml .*/gm) ?? []) : [report]) {
        // The XML parser is slow to load, and most checks do without it.
        const { readJUnit } = await import("./junit.js");
        readJUnit(xml, junit);
      }
    }

    // A solution can print fake results, so the output is read only if none of our hooks has reported.
    const witnesses = isKnownRunner ? [hooked, junit] : [junit, this.transcript.finish()];

    // They may report the same tests, so they are not added up. A failure in either counts.
    const tally = witnesses.find(({ counts }) => counts.failed > 0) ?? witnesses.find(({ total }) => total > 0);

    return { tally: tally ?? hooked, isKnownRunner: isKnownRunner || this.hasRunNone };
  }
}

/** Adds the results in a report, and returns true, if it is from one of our hooks. */
function readOurs(report: string, tally: Tally): boolean {
  const [, runner] = COPY.exec(report) ?? [];

  if (runner) {
    const transcript = new Transcript([runner === "go" ? goFormat : cargoFormat], tally);
    transcript.add("stdout", Buffer.from(report));
    transcript.finish();
    return true;
  }

  if (!isJournal(report)) return false;

  readJournal(report, tally);
  return true;
}
