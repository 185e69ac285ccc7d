import { closeSync, openSync, readSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { codeOf, messageOf, TillgreenError } from "../errors.js";
import { LARGEST_FILE, tooLarge } from "./bounds.js";

export function readText(path: string): string {
  return decode(path, readBytes(path));
}

/** A file's content, unzipped if need be. A pipe will do. */
export function readBytes(path: string): Buffer {
  try {
    return unzip(path, readWithinBounds(path));
  } catch (error) {
    throw error instanceof TillgreenError ? error : unreadable(path, error);
  }
}

/** Text from UTF-8 or UTF-16, without a byte-order mark. */
export function decode(path: string, bytes: Buffer): string {
  const encoding = encodingOf(bytes);

  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const readable = new TextDecoder(encoding).decode(bytes);
    const line = lineAt(readable, readable.indexOf("\ufffd"));
    throw new TillgreenError(`${path}:${line}: this is not ${encoding.toUpperCase()} text. Save the file as UTF-8.`);
  }
}

/** What a text holds, or undefined if it is not JSON. */
export function jsonIn(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\ufeff/, ""));
  } catch {
    return undefined;
  }
}

export function unreadable(path: string, error: unknown): TillgreenError {
  const advice = new Map([
    ["ENOENT", "there is no such file. Check the path."],
    ["ENOTDIR", "there is no such file. Check the path."],
    ["EISDIR", "this is a folder. Name a file."],
    ["EACCES", "you may not read this file. Check its permissions."],
  ]);

  return new TillgreenError(`${path}: ${advice.get(codeOf(error) ?? "") ?? messageOf(error)}`);
}

/** The line, from 1, on which a character stands. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line += 1;

  return line;
}

function readWithinBounds(path: string): Buffer {
  const file = openSync(path, "r");
  const buffer = Buffer.allocUnsafe(256 * 1024);
  const pieces: Buffer[] = [];
  let total = 0;

  try {
    for (let count = readSync(file, buffer); count > 0; count = readSync(file, buffer)) {
      total += count;
      if (total > LARGEST_FILE) throw tooLarge(path);

      pieces.push(Buffer.from(buffer.subarray(0, count)));
    }
  } finally {
    closeSync(file);
  }

  return Buffer.concat(pieces);
}

function unzip(path: string, bytes: Buffer): Buffer {
  if (bytes[0] !== 0x1f || bytes[1] !== 0x8b) return bytes;

  try {
    return gunzipSync(bytes, { maxOutputLength: LARGEST_FILE, chunkSize: 1024 * 1024 });
  } catch (error) {
    if (codeOf(error) === "ERR_BUFFER_TOO_LARGE") throw tooLarge(path);
    throw new TillgreenError(`${path}: this gzip file is damaged or cut off (${messageOf(error)}). Fetch it again.`);
  }
}

/** Without a mark, UTF-16 shows in the zero byte of the first character, which is ASCII in every format we read. */
function encodingOf([first, second]: Buffer): string {
  if ((first === 0xff && second === 0xfe) || (first !== 0 && second === 0)) return "utf-16le";
  if ((first === 0xfe && second === 0xff) || (first === 0 && second !== 0)) return "utf-16be";
  return "utf-8";
}
