import { z } from "zod";
import { jsonIn } from "../../task/text.js";
import { LONGEST_DETAIL, type RunnerResult, type Tally } from "./tally.js";

// How each runner prints its results. A test that only holds others is no result of its own.

export interface Format {
  read(line: string): void;
  finish?(): void;
}

const TAP = /^( {0,200})(not )?ok \d{1,9}(?: - | |$)(.*)$/;

const GoEvent = z.object({ Action: z.string(), Output: z.string() });

export function tapFormat(tally: Tally): Format {
  /** The last result, until the block of YAML that follows it has been read. */
  let open: (RunnerResult & { field: string; isParent: boolean }) | undefined;
  let depth = 0;

  const finish = (): void => {
    if (open && !(open.isParent && open.verdict === "passed")) tally.add(open.name, open.verdict, open.detail);
    if (open?.isParent && open.verdict === "failed") tally.besides += 1;
    open = undefined;
  };

  const read = (line: string): void => {
    const [, indent, not, rest = ""] = TAP.exec(line) ?? [];

    if (indent !== undefined) {
      finish();

      const [name, directive] = rest.split(/(?:^| )# (SKIP|TODO)\b/i);
      const verdict = directive ? "skipped" : not ? "failed" : "passed";

      open = { name: name || "a test", verdict, detail: "", field: "", isParent: indent.length < depth };
      depth = indent.length;
      return;
    }

    if (!open || line === "") return;
    if (!line.startsWith(" ".repeat(depth + 2))) return finish();

    const text = line.slice(depth + 2);
    open.field = /^(\w+):/.exec(text)?.[1] ?? open.field;
    open.isParent ||= text === "type: 'suite'";

    if (["error", "message"].includes(open.field) && !/^(\w+: \|-?|\.\.\.|\s*)$/.test(text)) {
      open.detail = `${open.detail}${text.replace(/^\w+: |^ {2}/, "")}\n`.slice(0, LONGEST_DETAIL);
    }

    if (text === "failureType: 'subtestsFailed'") open = undefined;
  };

  return { read, finish };
}

/** What `node --test` prints by default from version 23. */
export function nodeSpecFormat(tally: Tally): Format {
  const parents: string[] = [];
  let isRepeating = false;

  return {
    read(line) {
      isRepeating ||= line === "✖ failing tests:";

      const [, mark, name = "", time, directive] = /^ *([▶✔✖﹣]) (.*?)( \([\d.]{1,20}ms\)( #.*)?)?$/.exec(line) ?? [];
      if (!mark || isRepeating) return;

      if (mark === "▶" && !time) parents.push(name);
      else if (name === parents.at(-1)) parents.pop();
      else if (time) tally.add(name, directive || mark === "﹣" ? "skipped" : mark === "✖" ? "failed" : "passed");

      parents.splice(0, parents.length - 100);
    },
  };
}

export function goFormat(tally: Tally): Format {
  /** What each test has logged, which comes before its result. */
  const logs = new Map<string, string>();
  let running = "";

  /** The last result, until it is known whether those of subtests follow. */
  let open: RunnerResult | undefined;

  const finish = (next = ""): void => {
    const isParent = open && next.startsWith(`${open.name}/`);

    if (open && !(isParent && (open.verdict === "passed" || open.detail === ""))) {
      tally.add(open.name, open.verdict, open.detail);
      if (isParent && open.verdict === "failed") tally.besides += 1;
    }
    open = undefined;
  };

  const read = (given: string): void => {
    const line = given.startsWith('{"Time"') ? (GoEvent.safeParse(jsonIn(given)).data?.Output.trimEnd() ?? "") : given;

    // What a solution printed without a line break may stand before a result.
    const [, word, name = ""] = /--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    running = /^=== (?:RUN|NAME|CONT) +(\S+)/.exec(line)?.[1] ?? running;

    if (word) {
      finish(name);
      open = {
        name,
        verdict: word === "PASS" ? "passed" : word === "FAIL" ? "failed" : "skipped",
        detail: logs.get(name) ?? "",
      };
      logs.delete(name);
    } else if (line.startsWith("    ") && (logs.size < 1000 || logs.has(running))) {
      logs.set(running, `${logs.get(running) ?? ""}${line.trim()}\n`.slice(0, LONGEST_DETAIL));
    }
  };

  return { read, finish };
}

export function cargoFormat(tally: Tally): Format {
  return {
    read(line) {
      const [, name, word] = /^test (.+) \.\.\. (ok|FAILED|ignored)/.exec(line) ?? [];

      if (name) tally.add(name, word === "ok" ? "passed" : word === "FAILED" ? "failed" : "skipped");
    },
  };
}

/** The closing lines of unittest, Jest, Vitest and Mocha. */
export function totalsFormat(tally: Tally): Format {
  const { counts } = tally;
  let isListingFailures = false;

  return {
    read(line) {
      // Mocha counts a hook that failed as a test, and names it again after its totals.
      isListingFailures ||= /^ +\d+ failing\b/.test(line);
      if (isListingFailures && /^ +(\d+\) )?"(after|before) (all|each)" hook.*:$/.test(line)) tally.besides += 1;

      if (!/^Ran \d+ tests? in |^(OK|FAILED) \(|^ *Tests:? +\d|^ +\d+ (passing|failing|pending)\b/.test(line)) return;

      const count = (pattern: RegExp): number => Number(pattern.exec(line)?.[1] ?? 0);
      const [failed, skipped] = [count(/\(failures=(\d{1,9})/) + count(/errors=(\d{1,9})/), count(/skipped=(\d{1,9})/)];

      // unittest says how many ran, and then how many failures there were, of which one test may have several.
      const left = counts.passed + count(/^Ran (\d{1,9})/) - failed - skipped;
      tally.besides += Math.max(0, -left);

      counts.passed = Math.max(0, left) + count(/\b(\d{1,9}) pass/);
      counts.failed += failed + count(/\b(\d{1,9}) fail/);
      counts.skipped += skipped + count(/\b(\d{1,9}) (?:skipped|pending)/);
    },
  };
}
