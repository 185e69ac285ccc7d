import { LRUCache } from "lru-cache";
import { z } from "zod";
import { Draft } from "../draft/draft.js";
import { parseJson } from "../input/exact-json.js";
import { MIB } from "../input/quantity.js";
import { Entry, type History } from "../loop/history.js";
import { Recording } from "../task/recording.js";
import { TaskTable } from "../task/task-table.js";
import { SampleName } from "./events.js";
import { LineReader, readLines } from "./lines.js";
import { NumberList } from "./number-list.js";

/** A line of inputs/samples.jsonl. */
export const Sample = SampleName.extend({
  /** For `check`: the ready-made candidate, and the other fields of its row. */
  draft: Draft.optional(),
  input: z.record(z.string(), z.unknown()).optional(),

  recording: Recording.optional(),
});

export type Sample = z.infer<typeof Sample>;

/** A sample's whole history. A ready-made candidate is a draft that nobody had to ask for. */
export function historyOf({ draft }: Pick<Sample, "draft">, entries: readonly Entry[]): History {
  return draft ? [{ type: "draft", draft, notes: "" }, ...entries] : entries;
}

/** A run's samples by their index. They stay on disk, and only their places there are kept. */
export class SampleTable {
  private readonly lines: LineReader<Sample>;
  /** Where each sample starts, and then where the last one ends. */
  private readonly starts = new NumberList();
  private readonly recent = new LRUCache<number, Sample>({ max: 4096, maxSize: 4 * MIB });

  private constructor(path: string) {
    this.lines = new LineReader(path, Sample, parseJson);
  }

  /** Undefined unless the file has exactly that many, in order, and each of a known task. */
  static async read(path: string, count: number, tasks: TaskTable): Promise<SampleTable | undefined> {
    const table = new SampleTable(path);
    let index = 0;

    for await (const { row, end } of readLines(path, SampleName)) {
      if (row.index !== index || !tasks.has(row.task_id)) return undefined;
      table.starts.set(++index, end);
    }

    return index === count ? table : undefined;
  }

  at(index: number): Sample {
    const offset = this.starts.get(index);
    const bytes = this.starts.get(index + 1) - offset;
    const known = this.recent.get(index);
    if (known) return known;

    const sample = this.lines.read({ offset, bytes });
    this.recent.set(index, sample, { size: bytes });

    return sample;
  }
}
