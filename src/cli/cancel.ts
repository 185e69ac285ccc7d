import { cancel } from "../commands/cancel.js";
import { showCounts } from "../record/wording.js";
import type { Flags } from "./flags.js";
import { command, say, showPath } from "./terminal.js";

export async function cancelCommand(given: string, flags: Flags, signal: AbortSignal): Promise<void> {
  const { run, stopped, summary } = await cancel(given, { ...flags, signal });

  if (summary && summary.outcomes.cancelled === 0) say(`Run ${run} had done all its work, and is now collected.`);
  else
    say(stopped ? `Cancelled run ${run}. Samples that had ended keep their results.` : `Run ${run} had already ended.`);

  if (summary) say(`Samples: ${showCounts(summary.outcomes)}\nRun folder: ${showPath(summary.dir)}`);
  else if (stopped && !flags.discard) {
    say(`If its submitter has detached or died, \`${command("cancel", run)}\` beside its folder collects it.`);
  }
}
