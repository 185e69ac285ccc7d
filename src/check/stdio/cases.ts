// What a program did on each `stdio` case, and what that adds up to.

import { LONGEST_SHOWN } from "../../languages/adapters/adapter.js";
import { type Language, LANGUAGES, saysOutOfMemory } from "../../languages/languages.js";
import { type Channel, type Ending, NO_ENDING } from "../../sandbox/sandbox.js";
import { describeExit } from "../feedback.js";
import { type Failure, LIMIT_VERDICTS, type Observation } from "../observation.js";
import { PatternWatcher, Tail } from "../streams.js";
import { textDifference } from "../text-compare.js";
import type { Verdict } from "../verdict.js";
import type { Judge } from "./checker.js";
import type { StdioCase, StdioSuite } from "./suite.js";

const ERRORS_KEPT = 4096;

/** Keeps as much of what a program prints as could still be right. */
class Answer {
  private readonly pieces: Buffer[] = [];
  private isTooLong = false;

  constructor(private room: number) {}

  add(bytes: Buffer): void {
    if (this.room > 0) this.pieces.push(bytes);
    else this.isTooLong ||= bytes.toString("latin1").trim() !== "";

    this.room -= bytes.length;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.pieces);
  }

  get text(): string {
    return this.bytes.toString() + (this.isTooLong ? "[... cut ...]" : "");
  }
}

/** One start of the program. */
export class CaseRun {
  readonly errors = new Tail(ERRORS_KEPT);
  ending = NO_ENDING;
  /** It ended within its limits, and in a way that the suite does not allow. */
  hasErred = false;

  private readonly answer: Answer;
  private readonly uncaught: PatternWatcher;

  constructor(
    readonly item: StdioCase,
    private readonly suite: StdioSuite,
    private readonly language: Language,
  ) {
    // Right output can be longer than the expected one, by white space and by digits within a tolerance.
    this.answer = new Answer(suite.checker ? Infinity : 2 ** 20 + 32 * item.output.length);
    this.uncaught = new PatternWatcher(suite.ignores_exit_code ? LANGUAGES[language].uncaught : undefined);
  }

  get hasEndedWell(): boolean {
    return !this.ending.limit && !this.hasErred;
  }

  add(channel: Channel, bytes: Buffer): void {
    for (const reader of channel === "stdout" ? [this.answer] : [this.errors, this.uncaught]) reader.add(bytes);
  }

  end(ending: Ending): void {
    const isExcused = this.suite.ignores_exit_code && ending.candidate?.signal === 0 && !this.uncaught.hasSeen;
    const hasErred = !ending.limit && ending.candidate?.code !== 0 && !isExcused;
    const isOutOfMemory = hasErred && saysOutOfMemory(this.language, this.errors.text);

    this.ending = isOutOfMemory ? { ...ending, limit: "memory" } : ending;
    this.hasErred = hasErred && !isOutOfMemory;
  }

  /** What is wrong, if anything is, where the expected output decides. */
  compare(): Failure | undefined {
    return this.hasEndedWell ? this.difference() : this.badEnding();
  }

  /** The same, where a checker decides. */
  async ask(judge: Judge): Promise<Failure | undefined> {
    if (!this.hasEndedWell) return this.badEnding();

    const objection = await judge(this.item, this.answer.bytes);

    return objection === undefined
      ? undefined
      : { printed: quote(this.answer.text), error: `The checker rejected that${objection ? `: ${objection}` : "."}` };
  }

  private badEnding(): Failure {
    const { limit, candidate } = this.ending;
    if (limit) return { error: `it reached the ${limit} limit` };

    const error = candidate ? `it ended ${describeExit(candidate)}` : "it ended early";

    return { printed: quote(this.answer.text), wanted: quote(this.item.output), error };
  }

  private difference(): Failure | undefined {
    const { item, suite } = this;
    const printed = this.answer.text;
    const difference = textDifference(printed, item.output, suite);
    if (!difference) return undefined;

    const compared = { printed: quote(printed), wanted: quote(item.output) };
    if (compared.printed.length + compared.wanted.length < 80) return compared;

    const place = `${suite.compare === "tokens" ? "at token" : "on line"} ${difference.place}`;
    const [got, wanted] = [difference.got, difference.wanted].map((piece) =>
      piece === undefined ? "nothing" : quote(piece),
    );

    return { ...compared, difference: `${place}: got ${got}, expected ${wanted}` };
  }
}

/** Adds each case to an observation, in order. */
export class CaseTally {
  count = 0;
  /** No further case counts. */
  isOver = false;

  private deciding: Ending | undefined;
  private most = { seconds: 0, memory: 0, out_of_processes: false };

  constructor(
    private readonly seen: Observation,
    private readonly rules: { hasChecker: boolean; stopsAtFailure: boolean },
  ) {}

  add({ item, ending, errors, hasEndedWell }: CaseRun, failure: Failure | undefined): void {
    const { seen, most, rules } = this;
    const name = `case ${this.count + 1}`;

    seen.results[this.count++] = { name, verdict: failure ? verdictOf(ending) : "passed" };
    if (failure) seen.fail({ test: name, input: quote(item.input), ...failure, traceback: errors.text });
    else seen.passed += 1;

    seen.hasOtherOutput ||= hasEndedWell && failure !== undefined && !rules.hasChecker;
    if (ending.limit || this.deciding?.candidate?.signal === 0 || !this.deciding) this.deciding = ending;

    most.seconds = Math.max(most.seconds, ending.seconds);
    most.memory = Math.max(most.memory, ending.memory);
    most.out_of_processes ||= ending.out_of_processes;

    // After a limit the other cases would only take as long again.
    this.isOver = ending.limit !== null || (rules.stopsAtFailure && failure !== undefined);
  }

  /** Returns the ending that decides the verdict, with the time of the slowest case and the memory of the largest. */
  finish(): Ending {
    this.seen.progress = this.deciding?.candidate?.signal === 0 ? "finished" : "unfinished";

    return { ...(this.deciding ?? NO_ENDING), ...this.most };
  }
}

function verdictOf({ limit, candidate }: Ending): Verdict {
  if (limit) return LIMIT_VERDICTS[limit];

  return candidate?.signal === 0 ? "failed" : "crashed";
}

function quote(text: string): string {
  return JSON.stringify(text.slice(0, LONGEST_SHOWN)) + (text.length > LONGEST_SHOWN ? "[... cut ...]" : "");
}
