import { join } from "node:path";
import { labelOf, type Settings } from "../loop/settings.js";
import type { RunEvent } from "../record/events.js";
import { FILES } from "../record/folder.js";
import { readResults, type Result } from "../record/results.js";
import { flagsToResume } from "../record/resumption.js";
import type { Summary } from "../record/summary.js";
import { counted, inline, plain } from "../record/wording.js";
import { causeOf } from "../report/cause.js";
import { factsOf, spendingFacts } from "../report/facts.js";
import { factLines } from "../report/text.js";
import type { Display } from "./display.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import { progressBar } from "./progress.js";
import { concludeRepair } from "./repair.js";
import { story } from "./story.js";
import { colour, command, printJson, say, sayMessage, showPath } from "./terminal.js";

const MOST_FAILURES_NAMED = 5;

const STATUSES = { green: EXIT.success, red: EXIT.notGreen, unfinished: EXIT.notFinished };

/** Shows a run as it goes and when it ends, and sets the exit status. */
export async function watch(
  start: (onEvent: (event: RunEvent) => void) => Promise<Summary>,
  { json, save, redis, detach }: Flags,
): Promise<void> {
  let display: Display | undefined;
  let settings: Settings | undefined;
  let hasVerdict = false;
  const warned = new Set<string>();

  const summary = await start((event) => {
    if (event.type === "warning") warned.add(event.message);
    if ("message" in event) return sayMessage(event);

    hasVerdict ||= event.type === "started" ? event.epoch > 1 : event.type === "step" && event.entry.type === "check";

    if (event.type === "started" || event.type === "attached") {
      const doing = event.type === "attached" ? "Attached to run" : event.epoch > 1 ? "Resuming run" : "Run";

      display?.close();
      settings = event.settings;
      say(colour.dim(`${doing} ${event.run}${sourceOfAnswers(settings)}`));
      if (!detach)
        display = event.samples === 1 && !settings.generate_only ? story() : progressBar(event.samples, event.outcomes);
    }

    return display?.show(event);
  }).finally(() => display?.close());

  const flags = settings ? flagsToResume(settings, summary, typeof redis === "string" && redis !== "none") : [];
  const resumption = command("resume", showPath(summary.dir), ...flags);

  if (summary.detached) {
    say(`It goes on without this command. To collect it: ${resumption}`);

    if (json) printJson(summary);
    else process.stdout.write(`${summary.run}\n`);
    return;
  }

  const isStory = summary.samples === 1 && settings?.command !== "check" && !settings?.generate_only;

  if (summary.fix && settings) await concludeRepair(summary, summary.fix, settings, !json);
  else if (isStory) await concludeOne(summary, !json);
  else if (settings?.command === "check") await nameFailures(summary);
  if (!isStory) await explainUnchecked(summary);

  if (settings) for (const line of factLines(isStory ? spendingFacts(summary) : factsOf(summary, settings))) say(line);

  for (const warning of summary.warnings) if (!warned.has(warning)) sayMessage({ type: "warning", message: warning });

  if (typeof save === "string")
    say(`${summary.outcomes.solved > 0 ? "Saved" : "Nothing was saved"} to ${inline(save)}`);
  if (settings?.generate_only) say(`Samples: ${showPath(join(summary.dir, FILES.generated))}`);
  say(`Run folder: ${showPath(summary.dir)}`);

  if (summary.stopped !== null) say(`\n${colour.yellow("The run was stopped.")} ${plain(summary.stopped)}`);

  // Neither an agent's run nor one whose first check gave no verdict has anything to go on from.
  const isResumable = !settings?.fix || (hasVerdict && settings.models?.generate.provider !== "agent");
  if (summary.status === "unfinished" && isResumable) say(`To continue: ${resumption}`);

  if (json) printJson(summary);
  process.exitCode = STATUSES[summary.status];
}

function sourceOfAnswers({ models }: Settings): string {
  if (!models) return "";

  const { provider, name } = models.generate;
  return provider === "replay"
    ? `, with scripted answers from ${inline(name)}`
    : `, with ${inline(labelOf(models.generate))}`;
}

/** The first few, so that a mistake in the samples or the tasks shows at once. */
async function nameFailures({ dir, outcomes }: Summary): Promise<void> {
  let named = 0;

  for await (const row of readResults(dir)) {
    if (row.outcome !== "unsolved" && row.outcome !== "overfit") continue;

    const verdict = row.disputed ? "disputed" : (row.holdout_verdict ?? row.verdict);
    say(
      `${inline(row.task_id)}, sample ${row.sample}: ${colour.red(verdict ?? "")}  ${colour.dim(inline(causeOf(row)))}`,
    );
    if (++named === MOST_FAILURES_NAMED) break;
  }

  const rest = outcomes.unsolved + outcomes.overfit - named;
  if (rest > 0) say(`... and ${rest} more: ${command("report", showPath(dir))}`);
  if (named > 0) say();
}

/** A server that refuses every prompt must not look like a model that solves nothing. */
async function explainUnchecked({ dir, outcomes, usage }: Summary): Promise<void> {
  if (outcomes.errored === 0 && (usage.calls === 0 || outcomes.unsolved === 0)) return;

  const kinds = new Map<string, { count: number; first: Result }>();

  for await (const row of readResults(dir)) {
    const kind =
      row.outcome === "errored" ? "errored" : row.outcome === "unsolved" && row.attempts === 0 ? "got no draft" : "";
    const { count = 0, first = row } = kinds.get(kind) ?? {};

    if (kind) kinds.set(kind, { count: count + 1, first });
  }

  for (const [kind, { count, first }] of kinds) {
    say(
      `${counted(count, "sample")} ${kind}. The first is of ${inline(first.task_id)}: ${inline(first.reason ?? "")}\n`,
    );
  }
}

async function concludeOne(summary: Summary, mayPrint: boolean): Promise<void> {
  for await (const row of readResults(summary.dir)) {
    const { outcome, attempts, trust, score, reason, file, exit_status_only, code } = row;
    const scored = score === undefined ? "" : `, with a score of ${score} of 5`;

    // Prose is what was asked for, so it goes to stdout.
    if (trust === "judged" && mayPrint && code !== null) {
      process.stdout.write(`${plain(code.replaceAll("\r\n", "\n")).trimEnd()}\n`);
      say();
    }

    if (outcome === "solved") say(`${colour.green("Solved")} on attempt ${attempts}${scored}. The pass is ${trust}.`);
    else if (outcome !== "cancelled") say(`${colour.red(`${outcome}:`)} ${inline(reason ?? "")}`);

    const reasonForTrust = outcome === "solved" && trust === "shared" && summary.trust?.[0]?.reason;
    if (reasonForTrust) say(`It could be forged, because ${inline(reasonForTrust)}.`);
    if (exit_status_only) say("The command reported no tests, so only its exit status was checked.");

    if (file) say(`${outcome === "solved" ? "Solution" : "Best attempt"}: ${showPath(join(summary.dir, file))}`);
  }
}
