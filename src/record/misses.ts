import { z } from "zod";
import { mainCode } from "../draft/draft.js";
import { holdsCode } from "../draft/reply/read.js";
import { attemptsOf, standingOf } from "../loop/attempts.js";
import { unusableFirstReply, type History } from "../loop/history.js";
import type { Task } from "../task/task.js";

/** Why a reply gave no draft. `malformed` is a draft that the model failed to put into JSON. */
export const Miss = z.enum(["cut_off", "no_code", "malformed"]);
export type Miss = z.infer<typeof Miss>;

/** For a live reply, and for a sample or a recorded draft, which is checked whatever it holds. */
export function missOfFirstReply(task: Task, history: History): Miss | undefined {
  const unusable = unusableFirstReply(history);
  if (unusable) return unusable.cut_off ? "cut_off" : unusable.misquoted ? "malformed" : "no_code";

  const [first] = attemptsOf(history);
  if (
    !first ||
    task.repository ||
    first.draft.changes ||
    first.draft.files.length > 1 ||
    standingOf(task, first) === "accepted"
  )
    return undefined;

  const code = mainCode(first.draft);
  const start = task.prompt_is_code && code.startsWith(task.prompt) ? task.prompt : "";
  const written = code.slice(start.length);

  // Only what did not compile is parsed, since plain samples must stay cheap.
  const isTalk = first.tests?.verdict === "compile_error" && !holdsCode(task.language, written, start);
  return written.trim() === "" || isTalk ? "no_code" : undefined;
}
