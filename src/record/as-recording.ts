import { attemptsOf } from "../loop/attempts.js";
import { gaveNoFirstDraft, notesOf, unusableFirstReply } from "../loop/history.js";
import { addRecording, type Recordings } from "../task/recording.js";
import { readFolder } from "./inputs.js";
import { readPast, sampleSoFar } from "./past.js";

/** A run folder as a recording: what the models said to each of its samples. */
export async function recordingsIn(dir: string): Promise<Recordings> {
  const [folder, past] = await Promise.all([readFolder(dir), readPast(dir)]);
  const recordings: Recordings = new Map();

  for (let index = 0; index < folder.manifest.samples; index++) {
    const { sample, task, history } = sampleSoFar(folder, past, index);

    // A draft that came only after reopening must not be replayed as a first attempt.
    const attempts = gaveNoFirstDraft(history) ? [] : attemptsOf(history);

    // The first attempt of `fix` is the tree as it stood, which nobody wrote.
    const isFix = folder.manifest.settings.fix !== undefined;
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
