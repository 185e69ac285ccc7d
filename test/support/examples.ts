import { join } from "node:path";
import { run } from "../../src/index.js";
import { folderWith, ROOT, rowsOf } from "./files.js";

/** With the trust of each one's pass. The slow ones need more than the Python and Node images. */
export const EXAMPLES = {
  quick: {
    "parse-duration": "sealed",
    "lru-cache": "sealed",
    median: "sealed",
    inventory: "shared",
    "explain-index": "judged",
    "batched-sums": "sealed",
  },
  slow: { "count-primes": "sealed", "latest-version": "sealed" },
};

export async function runExample(name: string, options = {}) {
  const path = join(ROOT, "examples", name);
  const { dir } = await run(`${path}.yaml`, { replay: `${path}.replay.jsonl`, out: folderWith(), ...options });

  return { dir, ...rowsOf(dir, "results.jsonl")[0] };
}
