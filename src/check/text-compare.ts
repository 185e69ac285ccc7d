import { numbersMatch } from "./compare.js";

const DECIMAL = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i;
const INTEGER = /^[+-]?\d+$/;

/** The first line, from 1, on which two outputs differ. A line that one of them lacks is undefined. */
export interface LineDifference {
  line: number;
  got: string | undefined;
  wanted: string | undefined;
}

/**
 * Compares outputs without the white space that ends a line or the whole. With a tolerance, lines are compared word by
 * word, and two numbers may differ as in `cases` unless both are integers.
 */
export function lineDifference(got: string, wanted: string, tolerance: number): LineDifference | undefined {
  const wantedLines = linesOf(wanted, undefined);
  const gotLines = linesOf(got, wantedLines.length + 1);

  for (let index = 0; index < Math.max(gotLines.length, wantedLines.length); index++) {
    const pair = { got: gotLines[index], wanted: wantedLines[index] };
    const isClose = tolerance > 0 && pair.got && pair.wanted && wordsMatch(pair.got, pair.wanted, tolerance);

    if (pair.got !== pair.wanted && !isClose) return { line: index + 1, ...pair };
  }

  return undefined;
}

function linesOf(text: string, most: number | undefined): string[] {
  const trimmed = text.trimEnd();

  return trimmed === "" ? [] : trimmed.split("\n", most).map((line) => line.trimEnd());
}

function wordsMatch(got: string, wanted: string, tolerance: number): boolean {
  const wantedWords = wanted.trimStart().split(/\s+/);
  const gotWords = got.trimStart().split(/\s+/, wantedWords.length + 1);

  return (
    gotWords.length === wantedWords.length &&
    wantedWords.every((wantedWord, index) => {
      const words = [gotWords[index] ?? "", wantedWord];
      if (words[0] === wantedWord) return true;
      if (!words.every((word) => DECIMAL.test(word)) || words.every((word) => INTEGER.test(word))) return false;

      return numbersMatch(Number(words[0]), Number(wantedWord), tolerance);
    })
  );
}
