// SWE-bench lists tests by the names that its harness reads from their logs, so we read the same logs.

import { stripVTControlCharacters } from "node:util";
import type { Decider } from "../command/must-pass.js";
import { type RunnerResult, Tally } from "../command/tally.js";
import type { LogFormat } from "./suite.js";

type Verdict = RunnerResult["verdict"];

/** A test's name first, and then the other ways in which a list may have it. */
type Report = (names: string[], verdict: Verdict, detail?: string) => void;

const LONGEST_LINE = 4000;

/** This test of Django prints over its own result, so the harness passes it wherever it is named. */
const NEVER_CLEAN = "--version is equivalent to version";

const VERDICTS: Record<string, Verdict> = {
  PASSED: "passed",
  XFAIL: "passed",
  ok: "passed",
  OK: "passed",
  SKIPPED: "skipped",
  skipped: "skipped",
  s: "skipped",
};

const verdictOf = (word: string): Verdict => VERDICTS[word] ?? "failed";

const READERS: Record<LogFormat, (lines: string[], report: Report) => void> = {
  pytest(lines, report) {
    for (const line of lines) {
      const [, first, rest] = /^(PASSED|FAILED|SKIPPED|ERROR|XFAIL) +(\S.*)$/.exec(line) ?? [];
      const ending = / (PASSED|FAILED|SKIPPED|ERROR|XFAIL)(?: +\[ *\d+%\])?$/.exec(line);
      const last = line.split(" ", 1)[0]?.includes("::") ? ending?.[1] : undefined;
      const [word, said = ""] = first ? [first, rest] : [last, line.slice(0, ending?.index)];
      if (!word || (word === "SKIPPED" && /^\[\d+\]/.test(said))) continue;

      // Lists cut a name at its first space, and some shorten a path or spell a constant as its number.
      const [name = "", ...message] = word === "PASSED" ? [said] : said.split(" - ");
      const numbered = name.replaceAll("MouseButton.LEFT", "1").replaceAll("MouseButton.RIGHT", "3");
      const short = [name, numbered].map((whole) => whole.replace(/ .*/, ""));
      const withoutFolders = short[0]?.replace(/\[(?=\/[^/])[^*[]*(\/[^/*]*\])$/, "[$1") ?? name;

      report([name, ...short, withoutFolders], verdictOf(word), message.join(" - "));
    }
  },

  django(lines, report) {
    let running: string[] | undefined;

    for (const line of lines.map((text) => text.trim())) {
      // What a test prints may come between its name and its result, or before its name.
      const [, before, closing] = /^(.*) \.\.\. +(ok|OK|FAIL|ERROR|skipped)(?:$| ['"])/.exec(line) ?? [];
      const parts = (before ?? line).split(" ... ");

      if (before !== undefined) running = [parts.at(-1) ?? "", before];
      else if (parts.length > 1) running = parts.slice(0, 1);
      else if (line.endsWith(" ...") && (!running || /^test\w* \(/.test(line))) running = [line.slice(0, -4)];

      const word = closing ?? /^(ok|(?:OK|FAIL|ERROR)$|skipped(?= ['"]))/.exec(line)?.[1];
      if (line.includes(NEVER_CLEAN) && !closing) report([NEVER_CLEAN], "passed");
      if (!word || running === undefined) continue;

      report([...running, running[0]?.replace(/^.*\.\.\.(?=test_)/, "") ?? ""], verdictOf(word));
      running = undefined;
    }

    // A test with a failed subtest gets no word of its own.
    for (const line of lines) {
      const [, name] = /^(?:FAIL|ERROR): (\w+ \([\w.]+\))/.exec(line) ?? [];
      if (name) report([name], "failed");
    }
  },

  sympy(lines, report) {
    for (const line of lines) {
      const [, name, word] = /^\s*(test_\S*) (?:.* )?(ok|F|E|s)(?: +\[(?:OK|FAIL)\])?$/.exec(line) ?? [];
      if (name && word) report([name], verdictOf(word));
    }
  },
};

export interface Log {
  tally: Tally;
  /** By every spelling. Where a name comes twice, the later counts, as in the harness. */
  verdicts: Map<string, Verdict>;
}

export function readLog(format: LogFormat, log: string): Log {
  const [tally, verdicts] = [new Tally(), new Map<string, Verdict>()];
  const lines = log.split("\n").map((line) => stripVTControlCharacters(line.slice(0, LONGEST_LINE)).trimEnd());

  READERS[format](lines, (names, verdict, detail) => {
    if (verdicts.get(names[0] ?? "") !== verdict) tally.add(names[0] ?? "", verdict, detail);
    for (const name of names) verdicts.set(name, verdict);
  });

  return { tally, verdicts };
}

/** A name that is cut off inside its brackets stands for those that start so, if they agree. */
export function decidersInLog(
  { verdicts }: Log,
  mustPass: readonly string[],
  mustNotFail: readonly string[],
): Decider[] {
  const verdictFor = (name: string): Decider["verdict"] => {
    const isCut = name.split("[").length > name.split("]").length;
    const alike =
      verdicts.has(name) || !isCut ? [name] : [...verdicts.keys()].filter((other) => other.startsWith(name));
    const found = new Set(alike.map((other) => verdicts.get(other)));

    return found.size > 1 ? "failed" : ([...found][0] ?? "missing");
  };

  return [
    ...mustPass.map((name) => ({ name, verdict: verdictFor(name) })),
    ...mustNotFail.map((name): Decider => ({
      name,
      verdict: verdictFor(name) === "skipped" ? "passed" : verdictFor(name),
    })),
  ];
}
