// Values and errors as short text, for feedback. Nothing here throws.

import { inspect, types } from "node:util";

const LONGEST_VALUE = 400;
export const LONGEST_TRACEBACK = 2000;

const OTHERS_FRAME = /^\s+at .*(\/opt\/tillgreen\/|node:|<anonymous>\)?$)/;

/** Filled in where the solution shares the tests' process. */
export const solutionFiles: string[] = [];

export function isSolutionsFrame(line: string): boolean {
  return solutionFiles.some((path) => line.includes(`${path}:`));
}

export function isFromSolution(error: unknown): boolean {
  return isError(error) && error.name !== "AssertionError" && isSolutionsFrame(String(error.stack));
}

export function clip(text: string, longest = LONGEST_VALUE): string {
  if (text.length <= longest) return text;

  const half = longest / 2;
  return `${text.slice(0, half)}[... ${text.length - longest} characters cut ...]${text.slice(-half)}`;
}

export function show(value: unknown): string {
  try {
    if (types.isNativeError(value)) return showError(value);

    const options = { depth: 4, breakLength: Infinity, compact: true, maxArrayLength: 40 };
    return clip(inspect(value, { ...options, maxStringLength: LONGEST_VALUE }));
  } catch {
    return "<a value that cannot be shown>";
  }
}

export function isError(value: unknown): value is Error {
  return types.isNativeError(value) || (!types.isProxy(value) && value instanceof Error);
}

export function showError(error: unknown): string {
  try {
    return isError(error) ? clip([error.name, error.message].filter(Boolean).join(": ")) : show(error);
  } catch {
    return "<an error that cannot be shown>";
  }
}

/** The stack as Node would print it, without the frames of Node, the adapter and the tests. */
export function showTraceback(error: unknown): string {
  try {
    if (!isError(error) || typeof error.stack !== "string") return showError(error);

    const isOthers = (line: string): boolean =>
      solutionFiles.length > 0 ? /^\s+at /.test(line) && !isSolutionsFrame(line) : OTHERS_FRAME.test(line);

    const lines = error.stack.split("\n").filter((line) => !isOthers(line));
    return clip(lines.join("\n").replace(/(file:\/\/)?\/work\//g, ""), LONGEST_TRACEBACK);
  } catch {
    return showError(error);
  }
}
