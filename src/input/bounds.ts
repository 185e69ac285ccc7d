import { GIB, MIB } from "./quantity.js";
import { DEEPEST_VALUE } from "./value.js";

// How much input is accepted. A JSON or Parquet file may be of any size. docs/tasks.md lists these.

/** Of one task or sample, in characters of JSON, and of a file that is read whole, such as a test program. */
export const LARGEST_RECORD = 256 * MIB;

/** Of a YAML file, which is read whole and slowly. */
export const LARGEST_YAML = 16 * MIB;
export const MOST_YAML_TOKENS = 4_000_000;

/** Of a Parquet file's row group, which is read whole. */
export const LARGEST_ROW_GROUP = 2 * GIB;

export const MOST_TASKS = 2_000_000;
export const MOST_BAD_TASKS = 50_000;
export const MOST_SAMPLES = 20_000_000;

/** A value's own depth, plus the task around it. */
export const DEEPEST_DOCUMENT = DEEPEST_VALUE + 10;

/** How many values YAML's aliases may add to those that are written out. */
export const MOST_ALIASED_VALUES = 2_000_000;

export const TOO_DEEP = `this is nested more than ${DEEPEST_VALUE} levels deep. Flatten it.`;
