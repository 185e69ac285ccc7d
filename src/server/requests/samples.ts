import { TillgreenError } from "../../errors.js";
import { yieldIfBusy } from "../../host/timers.js";
import { type FileRecord, recordOf } from "../../input/file-record.js";
import { isPlainObject } from "../../input/value.js";
import { ID_KEYS, sampleRowsOf } from "../../task/sample-layouts.js";
import { draftIn } from "../../task/samples.js";
import type { Task } from "../../task/task.js";
import type { BatchSample } from "./batch.js";
import type { Catalogue, NamedTask } from "./catalogue.js";

/** The tasks that a request may name. Of two with one id, the one that was sent counts. */
export interface Catalogues {
  sent?: Catalogue;
  served?: Catalogue;
}

/** A request's samples, all read before any is checked. Where one task was sent, they need not name it. */
export async function readSamples(
  records: readonly FileRecord[],
  { sent, served }: Catalogues,
): Promise<BatchSample[]> {
  const first = sent ?? served;
  if (!first) throw new TillgreenError("There are no tasks. Send them too, or start the server with --tasks.");

  const samples: BatchSample[] = [];

  const onlyId = sent?.set.ids.length === 1 ? sent.set.ids[0] : undefined;

  for (const [position, given] of records.entries()) {
    const record = onlyId === undefined ? given : withUsualId(given, onlyId);

    for (const row of sampleRowsOf(record, { warn() {}, position })) {
      const named = sent?.find(row.task_id) ?? served?.find(row.task_id);

      if (!named) {
        const advice = first.suggest(row.task_id);
        throw new TillgreenError(
          `${record.locate()}: task_id: there is no task ${JSON.stringify(row.task_id)}. ${advice}`,
        );
      }

      const task = loadIfSound(named);
      const draft = task && draftIn(row, task, record);
      if (task && !draft) throw new TillgreenError(`${record.locate()}: has no code. Give it a "solution".`);

      samples.push({ named, draft });
    }
    await yieldIfBusy();
  }

  return samples;
}

function withUsualId(record: FileRecord, task_id: string): FileRecord {
  const { value } = record;

  return isPlainObject(value) && !ID_KEYS.some((key) => key in value)
    ? recordOf({ task_id, ...value }, record.locate())
    : record;
}

/** Undefined for a task that was left out. The rows of its samples give the reason. */
function loadIfSound(named: NamedTask): Task | undefined {
  try {
    return named.load();
  } catch (error) {
    if (error instanceof TillgreenError) return undefined;
    throw error;
  }
}
