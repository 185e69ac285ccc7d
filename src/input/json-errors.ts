import { messageOf, TillgreenError } from "../errors.js";
import { markJson } from "./exact-json.js";
import { lineAt } from "./text.js";

/** Says where and why a text, which starts on `firstLine` of a file, is not JSON. */
export function syntaxErrorIn(file: string, text: string, firstLine: number): TillgreenError {
  const { json } = markJson(text);
  let problem = "";
  try {
    JSON.parse(json);
  } catch (error) {
    problem = messageOf(error);
  }

  const offset = offsetOfProblem(json, problem);
  const line = firstLine - 1 + lineAt(json, offset);
  if (offset >= json.length) {
    return new TillgreenError(`${file}:${line}: the file is cut off. Complete or delete its last entry.`);
  }

  // In JSON Lines, a line that is cut off may be noticed only after its end.
  const endOfFirstLine = /\r?\n\s*\{/.exec(json)?.index ?? Infinity;
  if (offset >= endOfFirstLine && lineAt(json, endOfFirstLine) === 1) return lineIsCutOff(file, firstLine);

  const cause = problem.replace(/(, (\.\.\.)?"[^]*| in JSON at position[^]*| at position[^]*)$/, "");

  return new TillgreenError(`${file}:${line}: this is not valid JSON (${cause}).`);
}

export function lineIsCutOff(file: string, line: number): TillgreenError {
  return new TillgreenError(`${file}:${line}: this line is cut off. Complete or delete it.`);
}

/** V8 gives a position for most errors, and quotes ten characters on each side for the rest. */
function offsetOfProblem(json: string, problem: string): number {
  const position = /at position (\d+)/.exec(problem)?.[1];
  if (position !== undefined) return Number(position);

  const [, isCut, quoted] = /, (\.\.\.)?"([^]*)"(?:\.\.\.)? is not valid JSON$/.exec(problem) ?? [];
  return quoted === undefined ? json.length : json.indexOf(quoted) + (isCut ? 10 : 0);
}
