import { isUtf8 } from "node:buffer";
import type { z } from "zod";
import { planCheck } from "../commands/check.js";
import { CHECK_OPTIONS, readCheckOptions } from "../commands/options/check.js";
import { readRunOptions } from "../commands/options/run.js";
import { planRun } from "../commands/run.js";
import { TillgreenError } from "../errors.js";
import { yieldIfBusy } from "../host/timers.js";
import { parseFields } from "../input/fields.js";
import { BrokenRecord, type FileRecord, recordsUnder } from "../input/file-record.js";
import { jsonRecord } from "../input/json.js";
import { isPlainObject, plainData } from "../input/value.js";
import type { Context } from "../run/context.js";
import type { Submission } from "../run/submit.js";
import { SentTasks } from "../task/entries.js";
import { recordingsOf } from "../task/recording.js";
import { Refusal } from "./refusal.js";
import { RunRequest } from "./schemas.js";

/** A body, and the same as a record, which has a task's numbers exactly. No body is an empty object. */
export async function readBody<Schema extends z.ZodType>(
  sent: Buffer,
  schema: Schema,
): Promise<{ body: z.output<Schema>; record: FileRecord }> {
  if (!isUtf8(sent)) throw new Refusal("bad_request", "The body is not UTF-8. Encode it so, and do not compress it.");

  const record = await jsonRecord("body", { text: new TextDecoder().decode(sent) || "{}", line: 1 });
  if (record instanceof BrokenRecord)
    throw new Refusal("bad_request", `The body is not valid JSON: ${record.error.message}`);

  // Tasks stay exact, and may be large.
  const given = isPlainObject(record.value) && Object.entries(record.value);
  const body = given
    ? Object.fromEntries(given.map(([key, value]) => [key, /^tasks?$/.test(key) ? value : plainData(value)]))
    : record.value;
  await yieldIfBusy();

  return { body: parseFields(schema, body, (path) => path.join(".") || "the body"), record };
}

/** A request's fields as the library's options. */
export function optionsOf(given: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(given).map(([field, value]) => [optionFor(field), value]));
}

export async function planRequest(
  { tasks: _tasks, samples, replay, ...rest }: z.output<typeof RunRequest>,
  record: FileRecord,
  env: Context["env"],
  assertRoomFor: (samples: number) => void,
): Promise<Submission> {
  const tasks = new SentTasks(recordsUnder("tasks", record));
  const options = { ...optionsOf(rest), env };

  if (!Array.isArray(samples)) {
    const read = readRunOptions({ ...options, samples, replay: replay && "the request" });
    return planRun(tasks, read, {
      sent: replay && (await recordingsOf(recordsUnder("replay", record))),
      assertRoomFor,
    });
  }

  const stray = replay ? "replay" : Object.keys(rest).find((field) => !(optionFor(field) in CHECK_OPTIONS));
  if (stray) throw new TillgreenError(`${stray}: ready-made samples are only checked, with no model. Leave it out.`);

  return planCheck(tasks, samples, readCheckOptions(options));
}

function optionFor(field: string): string {
  return field.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
