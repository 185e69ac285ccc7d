import { TillgreenError } from "../errors.js";
import { showSize } from "./quantity.js";
import { DEEPEST_VALUE } from "./value.js";

// How much input is accepted. For scale, HumanEval+ is 11 MB, and 200 samples for each of its tasks about 30 MB.

/** Of a file, after decompression. */
export const LARGEST_FILE = 256 * 1024 * 1024;

/** Of a YAML file, or one of our own tasks in JSON. Reading those takes about a second a megabyte. */
export const LARGEST_DOCUMENT = 16 * 1024 * 1024;

export const MOST_RECORDS = 2_000_000;

/** A value's own depth, plus the task around it. */
export const DEEPEST_DOCUMENT = DEEPEST_VALUE + 10;

/** How many values YAML's aliases may add to those that are written out. */
export const MOST_ALIASED_VALUES = 2_000_000;

export const TOO_DEEP = `this is nested more than ${DEEPEST_VALUE} levels deep. Flatten it.`;

export function tooLarge(file: string): TillgreenError {
  return new TillgreenError(`${file}: it holds more than ${showSize(LARGEST_FILE)}. Split it into smaller files.`);
}

export function tooMany(file: string): TillgreenError {
  return new TillgreenError(`${file}: it holds more than ${MOST_RECORDS} entries. Split it into smaller files.`);
}
