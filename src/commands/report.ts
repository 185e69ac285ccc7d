import { words } from "../input/fields.js";
import { locateRun } from "../record/folder.js";
import { RunReader } from "../record/reader.js";
import { Format, writeReport } from "../report/formats.js";
import type { ReportOptions } from "./options.js";
import { reader } from "./read-options.js";

const readOptions = reader({ format: Format.default("text"), other: words.optional() });

/** A report on a run, given its id or its folder. It only reads, so the run may still be going. */
export async function report(run: string, options: ReportOptions = {}): Promise<string> {
  const { format, other } = readOptions(options);
  const open = (given: string): Promise<RunReader> => RunReader.open(locateRun(given));

  return writeReport(format, await open(run), other === undefined ? undefined : await open(other));
}
