import { relative } from "node:path";
import { StringDecoder } from "node:string_decoder";
import picocolors from "picocolors";
import { shellWord } from "../host/shell.js";
import { inline, plain } from "../record/wording.js";
import { asJson } from "../report/json.js";

/** Messages go to stderr, so it is that stream which decides on colour. */
export const colour = picocolors.createColors(
  process.stderr.isTTY && !process.env.NO_COLOR && process.env.TERM !== "dumb",
);

export function say(line = ""): void {
  process.stderr.write(`${line}\n`);
}

export function complain(message: string): void {
  say(`${colour.red("error:")} ${plain(message)}`);
}

export function sayMessage({ type, message }: { type: "notice" | "warning"; message: string }): void {
  say(type === "warning" ? `${colour.yellow("warning:")} ${plain(message)}` : plain(message));
}

/** Text that is not ours, set off so that no line of it can pass for one that is. */
export function sayQuoted(text: string): void {
  for (const line of text ? plain(text).split("\n") : []) say(`    ${colour.dim("│")} ${line}`.trimEnd());
}

/** A pipe or a file gets the bytes as they are. A terminal gets no escape sequences from an untrusted program. */
export function writerTo(stream: NodeJS.WriteStream): (bytes: Buffer) => void {
  const decoder = new StringDecoder();

  return (bytes) => {
    stream.write(stream.isTTY ? plain(decoder.write(bytes).replaceAll("\r\n", "\n")) : bytes);
  };
}

export function printJson(value: unknown): void {
  process.stdout.write(asJson(value));
}

/** A path as short as it can be from here. */
export function showPath(path: string): string {
  const fromHere = relative(process.cwd(), path) || ".";

  return inline(fromHere.startsWith("..") ? path : fromHere);
}

/** A command that is safe to paste into a shell, in the form in which this one was started. */
export function command(...args: string[]): string {
  const quoted = args.map((arg) => shellWord(inline(arg)));
  return [ownName(process.env), ...quoted].join(" ");
}

function ownName({ npm_package_name, npm_lifecycle_event, npm_lifecycle_script = "" }: NodeJS.ProcessEnv): string {
  if (npm_package_name === "tillgreen" && npm_lifecycle_event === "start") return "npm start --";
  return npm_lifecycle_event === "npx" && /^["']?tillgreen\b/.test(npm_lifecycle_script)
    ? "npx tillgreen"
    : "tillgreen";
}
