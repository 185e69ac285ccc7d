import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { messageOf, TillgreenError } from "../errors.js";
import { SCHEMA_FILE } from "../input/files.js";
import { taskJsonSchema } from "../task/json-schema.js";

const EXAMPLES = new URL("../../examples/", import.meta.url);
const STARTER = { task: "parse-duration.yaml", recording: "parse-duration.replay.jsonl" };

/** Writes the starter task, scripted answers to it and a schema for editors. It never overwrites a file. */
export async function init(folder = "."): Promise<{ task: string; recording: string }> {
  const taken = Object.values(STARTER).find((name) => existsSync(join(folder, name)));
  if (taken) {
    throw new TillgreenError(
      `${join(folder, taken)} exists, and is left as it is. Name another folder: tillgreen init DIR`,
    );
  }

  const example = (name: string): Promise<string> => readFile(new URL(name, EXAMPLES), "utf8");
  const write = (name: string, text: string): Promise<void> => writeFile(join(folder, name), text, { flag: "wx" });

  try {
    await mkdir(folder, { recursive: true });
    await write(STARTER.task, `# yaml-language-server: $schema=./${SCHEMA_FILE}\n${await example(STARTER.task)}`);
    await write(STARTER.recording, await example(STARTER.recording));
    if (!existsSync(join(folder, SCHEMA_FILE))) await write(SCHEMA_FILE, taskJsonSchema());
  } catch (error) {
    throw new TillgreenError(`The starter task could not be written (${messageOf(error)}). Name another folder.`);
  }

  return { task: join(folder, STARTER.task), recording: join(folder, STARTER.recording) };
}
