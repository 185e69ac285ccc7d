import { isUtf8 } from "node:buffer";
import type { Context as HttpContext } from "hono";
import type { z } from "zod";
import { planCheck } from "../commands/check.js";
import { flagFor, readCheckOptions, readRunOptions, type Context } from "../commands/read-options.js";
import { planRun } from "../commands/run.js";
import { messageOf, TillgreenError } from "../errors.js";
import { parseFields } from "../input/fields.js";
import { recordsUnder } from "../input/json.js";
import type { Submission } from "../run/submit.js";
import { SentTasks, type LoadedTask } from "../task/load.js";
import { recordingsOf } from "../task/recording.js";
import { Refusal } from "./refusal.js";
import { ExecRequest, ResumeRequest, RunRequest } from "./schemas.js";

const FIELDS = new Map(
  [ExecRequest, RunRequest, ResumeRequest]
    .flatMap(({ shape }) => Object.keys(shape))
    .map((field) => [flagFor(optionFor(field)), field]),
)
  .set("--file", "files")
  .set("--package", "packages");

/** A body and its text, which has a task's numbers exactly. No body is an empty object. */
export function readBody<Schema extends z.ZodType>(
  { req }: HttpContext,
  sent: Buffer,
  schema: Schema,
): { body: z.output<Schema>; text: string } {
  if (!isUtf8(sent)) throw new Refusal("bad_request", "The body is not UTF-8. Encode it so.");
  const text = new TextDecoder().decode(sent) || "{}";

  if (sent.length > 0 && !/^application\/json\s*(;|$)/i.test(req.header("content-type") ?? "")) {
    throw new Refusal("not_json", "Send the body as JSON, with Content-Type: application/json");
  }

  let json: unknown;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw new Refusal("bad_request", `The body is not valid JSON: ${messageOf(error)}`);
  }

  return { body: parseFields(schema, json, (path) => path.join(".") || "the body"), text };
}

/** A request's fields as the library's options. */
export function optionsOf(given: object): Record<string, unknown> {
  return Object.fromEntries(Object.entries(given).map(([field, value]) => [optionFor(field), value]));
}

/** The library's messages name flags, which a request has as fields. */
export function inFields(message: string): string {
  return message.replace(/(?<![\w"'-])--[a-z-]+(?![\w"'])/g, (flag) => FIELDS.get(flag) ?? flag);
}

export async function planRequest(
  { tasks: _tasks, samples, replay, ...rest }: z.output<typeof RunRequest>,
  text: string,
  env: Context["env"],
  assertRoomFor: (samples: number) => void,
): Promise<Submission<LoadedTask>> {
  const tasks = new SentTasks(recordsUnder("tasks", text));
  const options = { ...optionsOf(rest), env };

  if (!Array.isArray(samples)) {
    const read = readRunOptions({ ...options, samples, replay: replay && "the request" });
    return planRun(tasks, read, { sent: replay && recordingsOf(recordsUnder("replay", text)), assertRoomFor });
  }

  const scoring = ["timeout", "memory", "cpus", "only", "limit", "k", "min_pass_rate", "containers", "trust"];
  const stray = replay ? "replay" : Object.keys(rest).find((field) => !scoring.includes(field));
  if (stray) throw new TillgreenError(`${stray}: ready-made samples are only checked, with no model. Leave it out.`);

  return planCheck(tasks, samples, readCheckOptions(options));
}

function optionFor(field: string): string {
  return field.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}
