import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { gunzipSync } from "node:zlib";
import { ROOT } from "../support/files.js";
import { WHOLE } from "../support/size.js";

const DATA = resolve(ROOT, process.env.TILLGREEN_TEST_DATA ?? "../shared/data");

if (!existsSync(DATA)) throw new Error(`This suite needs public datasets in ${DATA}, or in TILLGREEN_TEST_DATA.`);

/** A slice is checked in reused containers, which is quicker. The whole is checked in fresh ones, as by default. */
export const containers = WHOLE ? "fresh" : "reused";

export function textIn(path: string): string {
  const bytes = readFileSync(data(path));

  return (path.endsWith(".gz") ? gunzipSync(bytes) : bytes).toString();
}

export function rowsIn(path: string): any[] {
  return textIn(path)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function data(path: string): string {
  return join(DATA, path);
}
