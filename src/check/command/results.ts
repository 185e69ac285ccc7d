import type { Channel } from "../../sandbox/sandbox.js";
import type { Runner } from "./runners.js";
import { Tally, type TestFile } from "./tally.js";
import { Transcript } from "./transcript.js";

export const DID_NOT_BUILD = /^FAIL\s.*\[(build|setup) failed\]$|^error: could not compile /m;

/** Gathers what a command's runners print, and the JUnit reports that they write. */
export class Results {
  readonly isKnownRunner: boolean;

  private readonly transcript: Transcript;
  private readonly reports: Buffer[][] = [[]];

  constructor(
    runners: readonly Runner[],
    private readonly testFiles: readonly TestFile[],
  ) {
    this.isKnownRunner = runners.length > 0;
    this.transcript = new Transcript(runners, new Tally(testFiles));
  }

  add(channel: Channel, bytes: Buffer): void {
    if (channel !== "file") this.transcript.add(channel, bytes);
    else if (bytes.length > 0) this.reports.at(-1)?.push(bytes);
    else this.reports.push([]);
  }

  /** A runner may both print its results and write a report, so they are not added up. A failure in either counts. */
  async tally(): Promise<Tally> {
    const [printed, reported] = [this.transcript.finish(), new Tally(this.testFiles)];

    for (const pieces of this.reports.slice(0, -1)) {
      // The XML parser is slow to load, and most checks do without it.
      const { readJUnit } = await import("./junit.js");
      readJUnit(Buffer.concat(pieces).toString(), reported);
    }

    return reported.total === 0 || (printed.counts.failed > 0 && reported.counts.failed === 0) ? printed : reported;
  }
}

/** Why a command that exited with 0 and failed no test has still not passed, if it has not. */
export function hollowSuccess({ total, counts }: Tally, isKnownRunner: boolean): string | undefined {
  if (total > 0) return counts.passed === 0 ? "Every test was skipped." : undefined;

  return isKnownRunner ? "The command succeeded, but no test was run." : undefined;
}
