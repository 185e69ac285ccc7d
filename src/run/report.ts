import { locateRun } from "../record/folder.js";
import { RunReader } from "../record/reader.js";
import { Format, writeReport } from "../record/reports/formats.js";
import { parseFields } from "../task/fields.js";
import type { ReportOptions } from "./options.js";

/** A report on a run, given its id or its folder. It only reads, so the run may still be going. */
export async function report(run: string, { format = "text", other }: ReportOptions = {}): Promise<string> {
  const known = parseFields(Format, format, () => "--format");
  const open = (given: string): Promise<RunReader> => RunReader.open(locateRun(given));

  return writeReport(known, await open(run), other === undefined ? undefined : await open(other));
}
