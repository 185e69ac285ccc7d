import { constants } from "node:buffer";
import { TillgreenError } from "../errors.js";
import { locateRun } from "../record/folder.js";
import { RunReader } from "../record/reader.js";
import { writeReport } from "../report/write.js";
import { readReportOptions, type ReportOptions } from "./options.js";

/** A report on a run, given its id or its folder. It only reads, so the run may still be going. */
export async function report(run: string, options: ReportOptions = {}): Promise<string> {
  let text = "";

  for await (const piece of streamReport(run, options)) {
    if (text.length + piece.length > constants.MAX_STRING_LENGTH) {
      throw new TillgreenError("This report is too long for one string. Use streamReport(), or the command line.");
    }
    text += piece;
  }

  return text;
}

/** The same in pieces, for a run of any size. */
export async function* streamReport(run: string, options: ReportOptions = {}): AsyncGenerator<string> {
  const { format = "text", other } = readReportOptions(options);
  const open = (given: string): Promise<RunReader> => RunReader.open(locateRun(given));

  yield* writeReport(format, await open(run), other === undefined ? undefined : await open(other));
}
