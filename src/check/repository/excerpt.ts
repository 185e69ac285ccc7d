import { stripVTControlCharacters } from "node:util";
import { readable } from "../feedback.js";

const BYTES_OF_AN_END = 2 ** 21;
const ROOM = 12_000;
const ROOM_FOR_THE_END = 2500;
const LONGEST_LINE = 400;
const [LINES_BEFORE, LINES_AFTER] = [6, 24];

/** Frames and fields that say nothing about the project, and pytest's progress through files that pass. */
const NOISE =
  /^\s*(at )?[^/]*\(?node:(internal|async_hooks|diagnostics_channel)\b|^\s*(duration_ms|failureType): |^(\S+\.py )?[.sx]+ +\[ *\d+%\]$/;

const PASSING = /^\s*(ok \d|[✓✔√] |# Subtest|=== (RUN|PAUSE|CONT)|--- PASS|PASS\b|(---|\.\.\.)$)| (PASSED|\.\.\. ok)\b/;

const FAILING =
  /^\s*(not ok \d|[✖✗×●] |\d+\) |E {2,}|_{3,} .* _{3,}$|Traceback|Timeout \(|panic:|thread .* panicked)|\b(FAIL(ED|URES?)?|ERRORS?)\b|\w(Error|Exception)\b|\berror(\[\w+\]| TS\d+)?:/;

/** An output, or whole lines from both ends of one that is too long to search. */
export function endsOf(output: Buffer): string {
  if (output.length <= 2 * BYTES_OF_AN_END) return output.toString();

  const start = output.subarray(0, output.lastIndexOf("\n", BYTES_OF_AN_END) + 1);
  const end = output.subarray(output.indexOf("\n", -BYTES_OF_AN_END) + 1 || -BYTES_OF_AN_END);

  return `${start.toString()}[... cut ...]\n${end.toString()}`;
}

/** The part of a command's output that says what went wrong: the surroundings of its first failures, and its end. */
export function excerptOf(output: string): string {
  const all = output
    .split("\n")
    .map(tidied)
    .filter((line) => !NOISE.test(line));
  if (lengthOf(all) <= ROOM) return readable(all.join("\n"));

  const lines = all.filter((line) => !PASSING.test(line));
  const kept = new Set<number>();
  let used = 0;

  const keep = (places: readonly number[], room: number): void => {
    for (const at of places) {
      if (used >= room) return;
      if (lines[at] === undefined || kept.has(at)) continue;

      kept.add(at);
      used += lines[at].length + 1;
    }
  };

  const backwards = [...lines.keys()].toReversed();
  const failures = [...lines.keys()].filter((at) => FAILING.test(lines[at] ?? "")).slice(0, 1000);
  const around = (at: number): number[] =>
    Array.from({ length: LINES_BEFORE + LINES_AFTER }, (_, step) => at - LINES_BEFORE + step);

  keep(backwards, ROOM_FOR_THE_END);
  keep(failures.flatMap(around), ROOM);
  keep(backwards, ROOM / 2);

  const shown = [...kept]
    .toSorted((a, b) => a - b)
    .flatMap((at) => (at === 0 || kept.has(at - 1) ? [lines[at]] : ["[... cut ...]", lines[at]]));

  return readable(shown.join("\n"));
}

/** A progress bar draws its line again after each carriage return. */
function tidied(raw: string): string {
  const line = raw.trimEnd();
  const last = stripVTControlCharacters(line.slice(line.lastIndexOf("\r") + 1).slice(0, 10 * LONGEST_LINE));

  return last.length > LONGEST_LINE ? `${last.slice(0, LONGEST_LINE)} [...]` : last;
}

function lengthOf(lines: readonly string[]): number {
  return lines.reduce((total, line) => total + line.length + 1, 0);
}
