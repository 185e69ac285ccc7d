import { words } from "../../input/fields.js";
import { Format } from "../../report/format.js";
import { TASK_OPTIONS } from "./check.js";
import { option, type OptionsOf, reader } from "./option.js";

export const REPORT_OPTIONS = {
  format: option(Format, { value: "<name>", help: `${Format.options.join(", ")} (default: text)` }),
  where: TASK_OPTIONS.where,
  by: option(words, { value: "<key>", help: "also give the figures for each value of this key of the metadata" }),
  /** A later run to compare this one with. */
  other: words.optional(),
};

export type ReportOptions = OptionsOf<typeof REPORT_OPTIONS>;

export const readReportOptions = reader(REPORT_OPTIONS);
