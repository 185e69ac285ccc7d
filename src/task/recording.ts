import { z } from "zod";
import { WrittenDraft } from "../draft/assignment.js";
import { Change, SourceFile } from "../draft/draft.js";
import { fieldIn, id, parseFields } from "../input/fields.js";
import type { FileRecord } from "../input/file-record.js";
import { readRecords } from "../input/records.js";
import { plainData } from "../input/value.js";
import { Notes } from "./research.js";
import { Judgement, WrittenJudgement } from "./rubric.js";

export const Critique = z.object({ root_cause: z.string(), fix_plan: z.array(z.string()) });
export type Critique = z.infer<typeof Critique>;

/** The models' answers for one sample. Critique n and judgement n are about draft n, and null if there was none. */
export const Recording = z.object({
  drafts: z.array(WrittenDraft),
  critiques: z.array(Critique.nullable()),
  judgements: z.array(Judgement.nullable()).optional(),
  research: Notes.optional(),

  /** From a run in which the first reply gave no draft, so that a replay has the same pass@k. */
  missed: z.object({ cut_off: z.boolean(), message: z.string(), misquoted: z.boolean().optional() }).optional(),

  /** From a run of `fix`: what each draft's patch stands for. */
  changes: z.array(z.array(Change)).optional(),
});
export type Recording = z.infer<typeof Recording>;

/** By task id. Sample n of a task takes its nth recording, starting over when they run out. */
export type Recordings = Map<string, Recording[]>;

/** Several files are written as in a sample, as in a model's reply, or with no key around them. */
const RecordedDraft = z.union(
  [
    z.object({ files: z.record(z.string(), z.string()) }).transform(({ files }) => files),
    z
      .object({ files: z.array(SourceFile) })
      .transform(({ files }) => Object.fromEntries(files.map(({ path, content }) => [path, content]))),
    WrittenDraft,
  ],
  'must be text, or {"files": {path: text}}',
);

const Row = z.object({
  task_id: id,
  drafts: z.array(RecordedDraft),
  critiques: z.array(z.string()).nullish(),
  judgements: z.array(WrittenJudgement.nullable()).nullish(),
});

export function loadRecordings(file: string): Promise<Recordings> {
  return recordingsOf(readRecords(file));
}

export async function recordingsOf(records: AsyncIterable<FileRecord> | Iterable<FileRecord>): Promise<Recordings> {
  const recordings: Recordings = new Map();

  for await (const record of records) {
    const { task_id, drafts, critiques, judgements } = parseFields(Row, plainData(record.value), fieldIn(record));

    addRecording(recordings, task_id, {
      drafts,
      critiques: (critiques ?? []).map((text) => ({ root_cause: text, fix_plan: [] })),
      judgements: judgements ?? undefined,
    });
  }

  return recordings;
}

export function addRecording(recordings: Recordings, taskId: string, recording: Recording): void {
  const earlier = recordings.get(taskId);

  if (earlier) earlier.push(recording);
  else recordings.set(taskId, [recording]);
}
