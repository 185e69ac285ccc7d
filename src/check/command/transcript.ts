import { StringDecoder } from "node:string_decoder";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { jsonIn } from "../../task/text.js";
import { LONGEST_DETAIL, Tally, type RunnerResult } from "./tally.js";

const LONGEST_LINE = 2000;

const TAP = /^( *)(not )?ok \d+(?: - | |$)(.*?)(?: ?(?<!\\)# (SKIP|TODO)\b.*)?$/i;
const NODE_SPEC = /^ *([✔✖﹣]) (.*?) \([\d.]+ms\)( #.*)?$/;
const GO = /^ *--- (PASS|FAIL|SKIP): (\S+)/;
const CARGO = /^test (.+) \.\.\. (ok|FAILED|ignored)/;

const GoEvent = z.object({ Action: z.string(), Output: z.string() });

/** Reads results from what a runner prints: TAP, `node --test`, `go test`, `cargo test`, and the totals of others. */
export class Transcript {
  private readonly tally = new Tally();
  private readonly streams = new Map<string, { decoder: StringDecoder; rest: string }>();

  /** A TAP result, until the block that follows it has been read. */
  private open: (RunnerResult & { indent: string; field: string }) | undefined;

  /** What a Go test has logged, which comes before its result. */
  private logged = "";

  private totals: { passed: number; skipped: number } | undefined;
  private isRepeating = false;

  add(channel: string, bytes: Buffer): void {
    const stream = this.streams.get(channel) ?? { decoder: new StringDecoder(), rest: "" };
    this.streams.set(channel, stream);

    const lines = (stream.rest + stream.decoder.write(bytes)).split("\n");
    stream.rest = (lines.pop() ?? "").slice(0, LONGEST_LINE);

    for (const line of lines) this.read(stripVTControlCharacters(line.slice(0, LONGEST_LINE)).trimEnd());
  }

  finish(): Tally {
    for (const channel of this.streams.keys()) this.add(channel, Buffer.from("\n"));
    this.close();

    // A runner's own totals leave out the suites that it lists among the tests.
    if (this.totals) {
      this.tally.counts.passed = Math.max(0, this.totals.passed - this.tally.emptyScripts);
      this.tally.counts.skipped = Math.max(this.tally.counts.skipped, this.totals.skipped);
    }

    return this.tally;
  }

  private read(given: string): void {
    const line = given.startsWith('{"Time"') ? (GoEvent.safeParse(jsonIn(given)).data?.Output.trimEnd() ?? "") : given;
    if (this.readBlock(line)) return;

    const [tap, spec, go, cargo] = [TAP, NODE_SPEC, GO, CARGO].map((pattern) => pattern.exec(line));

    if (tap) {
      const verdict = tap[4] ? "skipped" : tap[2] ? "failed" : "passed";
      this.open = { name: tap[3] || "a test", verdict, detail: "", indent: `${tap[1]}  `, field: "" };
    } else if (spec && !this.isRepeating) {
      this.tally.add(spec[2] ?? "", spec[3] || spec[1] === "﹣" ? "skipped" : spec[1] === "✔" ? "passed" : "failed");
    } else if (go) {
      this.tally.add(go[2] ?? "", go[1] === "PASS" ? "passed" : go[1] === "FAIL" ? "failed" : "skipped", this.logged);
    } else if (cargo) {
      this.tally.add(cargo[1] ?? "", cargo[2] === "ok" ? "passed" : cargo[2] === "FAILED" ? "failed" : "skipped");
    } else {
      this.readTotals(line);
    }

    this.isRepeating ||= line === "✖ failing tests:";
    this.logged = line.startsWith("    ") && !go ? `${this.logged}${line.trim()}\n`.slice(0, LONGEST_DETAIL) : "";
  }

  /** Returns whether the line belongs to the YAML block under a TAP result. */
  private readBlock(line: string): boolean {
    const { open } = this;
    if (!open) return false;

    if (line !== "" && (!line.startsWith(open.indent) || TAP.test(line))) {
      this.close();
      return false;
    }

    const text = line.slice(open.indent.length);
    open.field = /^(\w+):/.exec(text)?.[1] ?? open.field;

    // A suite, or a test that only holds others, is no result of its own.
    if (text === "type: 'suite'" && open.verdict !== "failed") this.open = undefined;
    if (text === "failureType: 'subtestsFailed'") this.open = undefined;

    if (["error", "message"].includes(open.field) && !/^(\w+: \|-?|\.\.\.|\s*)$/.test(text)) {
      open.detail = `${open.detail}${text.replace(/^\w+: |^ {2}/, "")}\n`.slice(0, LONGEST_DETAIL);
    }
    return true;
  }

  private close(): void {
    if (this.open) this.tally.add(this.open.name, this.open.verdict, this.open.detail);
    this.open = undefined;
  }

  private readTotals(line: string): void {
    const count = (pattern: RegExp): number => Number(pattern.exec(line)?.[1] ?? 0);
    if (!/^[#ℹ] pass \d+$|^Ran \d+ tests? in |^OK \(|^ *Tests:? +\d|^ +\d+ passing\b/.test(line)) return;

    const skipped = count(/skipped=(\d+)/) + count(/(\d+) skipped/);
    const passed = count(/(?:pass|Ran) (\d+)/) + count(/(\d+) pass(?:ed|ing)/) - count(/skipped=(\d+)/);

    this.totals = { passed: (this.totals?.passed ?? 0) + passed, skipped: (this.totals?.skipped ?? 0) + skipped };
  }
}
