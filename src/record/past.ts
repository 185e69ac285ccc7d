import { join } from "node:path";
import { TillgreenError } from "../errors.js";
import { attemptsOf } from "../loop/attempts.js";
import { gaveNoFirstDraft, notesOf, unusableFirstReply, type Entry } from "../loop/history.js";
import type { Ending } from "../loop/loop.js";
import type { Settings } from "../loop/settings.js";
import { addRecording, type Recordings } from "../task/recording.js";
import { nameOf, RecordedEvent, type SampleName } from "./events.js";
import { FILES, historyOf, readFolder, readSamples } from "./folder.js";
import { readLines } from "./lines.js";
import { NO_BILL, Spending, withCall, type Bill } from "./spending.js";

export interface PastSample {
  name: SampleName;
  entries: Entry[];
  attempt: number;
  bill: Bill;

  /** Set if the last thing that happened to the sample was that it ended. */
  ending?: Ending;
  settingsAtEnd?: Settings;
}

/** What a run's events.jsonl holds. */
export class Past {
  readonly samples = new Map<number, PastSample>();
  readonly spending = new Spending();
  seq = 0;
  epoch = 0;

  /** Why the latest epoch was stopped, if it was. */
  stopped: string | undefined;

  /** The latest event. */
  last: RecordedEvent | undefined;

  /** Whether any check so far was done with reused containers. */
  hasReused = false;

  private settings: Settings | undefined;

  /** The length of the file's whole lines. Anything after them was half written. */
  bytes = 0;

  /** Adds an event to the totals alone. */
  count(event: RecordedEvent): void {
    this.seq = event.seq;
    this.last = event;
    this.spending.add(event);

    if (event.type === "stopped") this.stopped = event.reason;
    if (event.type === "step" && event.entry.type === "check")
      this.hasReused ||= this.settings?.containers === "reused";

    if (event.type === "started") {
      this.epoch = event.epoch;
      this.settings = event.settings;
      this.stopped = undefined;
    }
  }

  add(event: RecordedEvent): void {
    this.count(event);
    if (!("index" in event)) return;

    const known = this.samples.get(event.index) ?? { name: nameOf(event), entries: [], attempt: 0, bill: NO_BILL };
    this.samples.set(event.index, known);

    if (event.type !== "ended") known.bill = withCall(known.bill, event.call);

    if (event.type === "step") {
      known.entries.push(event.entry);
      known.attempt = event.attempt;
      known.ending = undefined;
    } else if (event.type === "ended") {
      known.ending = { type: "end", outcome: event.outcome, reason: event.reason };
      known.settingsAtEnd = this.settings;
    }
  }
}

export function readPast(dir: string): Promise<Past> {
  return readOn(new Past(), dir);
}

/** Adds the events that a past lacks. `onEvent` is told of each and of its bytes in the file, and returns what to add. */
export async function readOn(
  past: Past,
  dir: string,
  onEvent: (event: RecordedEvent, start: number, end: number) => RecordedEvent = (event) => event,
): Promise<Past> {
  const path = join(dir, FILES.events);

  for await (const { row, end } of readLines(path, RecordedEvent, past.bytes)) {
    if (row.seq > past.seq + 1) {
      throw new TillgreenError(`${path}: event ${past.seq + 1} is missing. Restore the file, or start a new run.`);
    }

    if (row.seq <= past.seq) {
      throw new TillgreenError(
        `${path} has forked: event ${row.seq} is there twice, so two processes wrote this run at once, and its figures ` +
          `would be wrong. Start a new run, or delete the file's lines from the first event ${row.seq} on and resume.`,
      );
    }

    past.add(onEvent(row, past.bytes, end));
    past.bytes = end;
  }

  return past;
}

/** A run folder as a recording: what the models said to each of its samples. */
export async function recordingsIn(dir: string): Promise<Recordings> {
  const [folder, past] = await Promise.all([readFolder(dir), readPast(dir)]);
  const recordings: Recordings = new Map();

  for await (const { sample, task } of readSamples(folder)) {
    const history = historyOf(sample, past.samples.get(sample.index)?.entries ?? []);

    // A draft that came only after reopening must not be replayed as a first attempt.
    const attempts = gaveNoFirstDraft(history) ? [] : attemptsOf(history);

    // The first attempt of `fix` is the tree as it stood, which nobody wrote.
    const isFix = folder.manifest.settings.command === "fix";
    const drafts = attempts.slice(Number(isFix)).map(({ draft }) => draft);

    addRecording(recordings, sample.task_id, {
      // As files, since these have been read once and must not be read again.
      drafts: drafts.map(({ files }) => Object.fromEntries(files.map(({ path, content }) => [path, content]))),
      missed: unusableFirstReply(history),
      changes: isFix ? drafts.map(({ changes }) => changes?.filter(({ withheld }) => !withheld) ?? []) : undefined,
      critiques: attempts.map(({ critique }) => critique ?? null),
      judgements: task.rubric && attempts.map(({ judgement }) => judgement ?? null),
      research: notesOf(history),
    });
  }

  return recordings;
}
