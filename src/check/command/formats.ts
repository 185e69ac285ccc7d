import { z } from "zod";
import { jsonIn } from "../../input/text.js";
import { UNFINISHED } from "./journal.js";
import { LONGEST_DETAIL, type RunnerResult, type Tally } from "./tally.js";

// How results are printed by the runners that can load no hook of ours.
// A test that only holds others is no result of its own.

export interface TranscriptFormat {
  read(line: string): void;
  finish?(): void;
}

const TAP = /^( {0,200})(not )?ok \d{1,9}(?: - | |$)(.*)$/;

/** How many tests that have not ended are remembered, whatever a runner is made to say. */
const MOST_OPEN = 100_000;
const MOST_LOGS = 1000;

const GoEvent = z.object({ Package: z.string().catch(""), Test: z.string().catch(""), Output: z.string() });
const CargoEvent = z.object({
  type: z.literal("test"),
  event: z.string(),
  name: z.string(),
  stdout: z.string().catch(""),
});

export function tapFormat(tally: Tally): TranscriptFormat {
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

/** `go test -v` prints a test's result before those of its subtests, and `go test -json` after them. */
export function goFormat(tally: Tally): TranscriptFormat {
  /** What each test has logged, which comes before its result. Only JSON says which package a line is from. */
  const logs = new Map<string, string>();
  const parents = new Set<string>();
  let running = "";

  /** One that failed without a word, as it does when a subtest has failed. */
  let silentParent: string | undefined;

  const read = (given: string): void => {
    const event = /^\{"(Time|Action)"/.test(given) ? GoEvent.safeParse(jsonIn(given)).data : undefined;
    const line = event?.Output.trimEnd() ?? given;
    const keyOf = (name: string): string => `${event?.Package ?? ""} ${name}`;

    // What a solution printed without a line break may stand before either.
    const [, step, started] = /=== (RUN|NAME|CONT) +(\S+)$/.exec(line) ?? [];
    const [, word, name = ""] = /--- (PASS|FAIL|SKIP): (\S+) \(/.exec(line) ?? [];
    running = event?.Test ?? started ?? running;

    if (step === "RUN" && parents.size < MOST_OPEN) {
      const parts = running.split("/", 100);
      for (let length = 1; length < parts.length; length += 1) parents.add(keyOf(parts.slice(0, length).join("/")));
    }

    if (word) {
      const detail = word === "FAIL" ? (logs.get(keyOf(name)) ?? "") : "";
      logs.delete(keyOf(name));

      if (!parents.delete(keyOf(name))) {
        tally.add(name, word === "PASS" ? "passed" : word === "FAIL" ? "failed" : "skipped", detail);
      } else if (detail !== "") tally.addError(name, detail);
      else if (word === "FAIL") silentParent = name;
    } else if (line.startsWith("    ")) addLine(logs, keyOf(running), line.trim());
  };

  const finish = (): void => {
    if (silentParent && tally.counts.failed === 0) tally.addError(silentParent, "");
  };

  return { read, finish };
}

/**
 * Only the closing line of each test program is the same in all of libtest's formats, so it gives the counts.
 * Tests that pass have names where they were printed.
 */
export function cargoFormat(tally: Tally): TranscriptFormat {
  let verdicts = new Map<string, RunnerResult["verdict"]>();
  let logs = new Map<string, string>();
  let isRunning = false;

  /** The test whose captured output is being printed. */
  let printing: string | undefined;
  let isListingFailures = false;

  const note = (name: string, word: string): void => {
    const verdict = /^failed/i.test(word) ? "failed" : word.startsWith("ignored") ? "skipped" : "passed";
    if (verdicts.size < MOST_OPEN) verdicts.set(name.replace(/ - (should panic|compile( fail)?)$/, ""), verdict);
  };

  const close = (counts: Tally["counts"]): void => {
    for (const [name, verdict] of verdicts) {
      if (counts[verdict] === 0) continue;

      counts[verdict] -= 1;
      tally.add(name, verdict, logs.get(name));
    }

    for (const verdict of ["passed", "failed", "skipped"] as const) tally.counts[verdict] += counts[verdict];
    [verdicts, logs, isRunning, printing, isListingFailures] = [new Map(), new Map(), false, undefined, false];
  };

  const finish = (): void => {
    if (isRunning) tally.addError("cargo test", UNFINISHED);
  };

  const read = (line: string): void => {
    if (/^running \d+ tests?$|^\{ "type": "suite", "event": "started"/.test(line) && printing === undefined) {
      finish();
      close({ passed: 0, failed: 0, skipped: 0 });
      isRunning = true;
    }

    if (!isRunning) return;

    const [, passed, failed, skipped] =
      /^test result: \w+\. (\d{1,9}) passed; (\d{1,9}) failed; (\d{1,9}) ignored/.exec(line) ??
      /^\{ "type": "suite", .*"passed": (\d{1,9}), "failed": (\d{1,9}), "ignored": (\d{1,9})/.exec(line) ??
      [];
    if (passed) return close({ passed: Number(passed), failed: Number(failed), skipped: Number(skipped) });

    const event = line.startsWith('{ "type": "test"') ? CargoEvent.safeParse(jsonIn(line)).data : undefined;
    const [, header] = /^---- (.+) stdout ----$/.exec(line) ?? [];

    // With --nocapture, what the test prints stands in place of the word. Failures are listed again at the end.
    const [, name, word = ""] = /^test (.+?) \.\.\.(?: (.*))?$/.exec(line) ?? [];

    if (event) {
      note(event.name, event.event);
      if (event.stdout) addLine(logs, event.name, event.stdout);
    } else if (line === "failures:" || line === "successes:") {
      [printing, isListingFailures] = [undefined, line === "failures:"];
    } else if (header) printing = isListingFailures ? header : "";
    else if (printing && line !== "" && !line.startsWith("note: run with")) addLine(logs, printing, line);
    else if (printing === undefined && isListingFailures && line.startsWith("    ")) note(line.trim(), "failed");
    else if (printing === undefined && name) note(name, word.startsWith("ignored") ? word : "ok");
  };

  return { read, finish };
}

function addLine(logs: Map<string, string>, test: string, line: string): void {
  if (logs.size < MOST_LOGS || logs.has(test))
    logs.set(test, `${logs.get(test) ?? ""}${line}\n`.slice(0, LONGEST_DETAIL));
}
