import { constants } from "node:buffer";
import { TillgreenError } from "../errors.js";
import { locateRun } from "../record/folder.js";
import { RunReader } from "../record/reader.js";
import { writeReport } from "../report/write.js";
import { readReportOptions, type ReportOptions } from "./options/report.js";

/** A report on one run or more, each given by its id or its folder. It only reads, so they may still be going. */
export async function report(run: string | readonly string[], options: ReportOptions = {}): Promise<string> {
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
export async function* streamReport(
  run: string | readonly string[],
  options: ReportOptions = {},
): AsyncGenerator<string> {
  const { format = "text", other = [], where = [], by } = readReportOptions(options);
  const readers: RunReader[] = [];

  if (format === "html" && where.length > 0) {
    throw new TillgreenError((name) => `${name("where")}: html shows whole runs. Choose another ${name("format")}.`);
  }

  for (const dir of [run, other].flat().map((given) => locateRun(given))) {
    readers.push(await (where.length > 0 ? RunReader.openWhere(dir, where) : RunReader.open(dir)));
  }
  if (readers.length === 0) throw new TillgreenError("Name a run, by its id or its folder.");

  yield* writeReport(format, readers, by);
}
