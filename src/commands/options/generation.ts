// The options that say how `run` asks the generator.

import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { z } from "zod";
import { TillgreenError } from "../../errors.js";
import { listOf, taking, words } from "../../input/fields.js";
import { quantity, wholeNumber } from "../../input/quantity.js";
import { jsonIn, readLines } from "../../input/text.js";
import { plainData } from "../../input/value.js";
import { option } from "./option.js";

const TEMPLATES = fileURLToPath(new URL("../../../templates", import.meta.url));

/** Fields that `extraBody` may not set, since the rest of the request depends on them. */
const OUR_FIELDS = ["model", "messages", "input", "prompt", "stream"];

const extraBody = taking<string | Readonly<Record<string, unknown>>>({ type: "object" })
  .transform((given) => (typeof given === "string" ? jsonIn(given) : plainData(given)))
  .pipe(z.record(z.string(), z.json(), `must be a JSON object, such as '{"top_k": 20}'`))
  .refine((body) => OUR_FIELDS.every((key) => !(key in body)), `cannot set ${OUR_FIELDS.join(", ")}`);

export const GENERATION_OPTIONS = {
  topP: option(
    quantity("a number above 0 and up to 1", (share) => share > 0 && share <= 1),
    { value: "<p>", help: "nucleus sampling, for models that take it", isSent: true },
  ),
  seed: option(wholeNumber(0, 2 ** 31 - 1), {
    value: "<n>",
    help: "the first sample's seed; each further one gets the next",
    isSent: true,
  }),
  stop: option(listOf(z.string().min(1, "is empty")), {
    value: "<text>",
    help: String.raw`end a reply before this, in which \n is a line break`,
    isRepeatable: true,
    isSent: true,
  }),
  // Not accepted over HTTP, where a client could use it to turn on a provider's paid tools at the operator's cost.
  extraBody: option(extraBody, { value: "<json>", help: "more fields for each request to the generator" }),
  system: option(z.string(), {
    value: "<text>",
    help: "the generator's system prompt; no JSON is then asked for",
    isSent: true,
  }),
  promptTemplate: option(words, {
    value: "<file|name>",
    help: "the generator's prompt, with {prompt} for the task's; ours go by a benchmark's name",
  }),
  completion: option(z.boolean(), { help: "have a base model continue the prompt", isSent: true }),
  generateOnly: option(z.boolean(), {
    help: "write samples.jsonl in the run folder and check nothing, with no Docker",
  }),
};

/** The text of a template of the user's, or else of one of ours. */
export function readTemplate(given: string): string {
  const ours = readdirSync(TEMPLATES).map((file) => file.replace(/\.txt$/, ""));
  const path = !existsSync(given) && ours.includes(given) ? join(TEMPLATES, `${given}.txt`) : given;

  if (!existsSync(path)) {
    throw new TillgreenError(
      (name) => `${name("promptTemplate")}: there is no file ${given}. Name one, or one of ours: ${ours.join(", ")}.`,
    );
  }

  // An editor ends a file with a line break that is no part of its last line.
  return readLines(path).slice(0, -1);
}
