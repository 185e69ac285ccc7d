// Runs the same tasks under each strategy against a real model, and then one rubric task, and prints a table.
// docs/models.md has the figures and the method. Run again with the same --out, it goes on where it stopped.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Command } from "commander";
import {
  readResults,
  report,
  resume,
  run,
  TillgreenError,
  type Result,
  type RunOptions,
  type Summary,
} from "../src/index.js";
import { Strategy } from "../src/loop/settings.js";
import { tokensIn } from "../src/loop/tokens.js";
import { inline, showSeconds } from "../src/record/wording.js";

const RUBRIC_TASK = fileURLToPath(new URL("../examples/explain-index.yaml", import.meta.url));

const command = new Command("npm run bench:strategies --")
  .argument("<tasks>", "a dataset, a task file or a folder of them")
  .requiredOption("--model <name>", "such as openai/NAME or ollama/NAME")
  .requiredOption("--out <dir>", "gets a run folder for each strategy")
  .option("--limit <n>", "only the first n tasks", "30")
  .option("--max-attempts <n>", "the cap on attempts", "3")
  .option("--max-tokens <n>", "room for one reply")
  .option("--temperature <t>", "for providers that take one")
  .option("--model-concurrency <n>", "model calls at once")
  .option("--bare-drafts", "ask for code outside JSON")
  .parse();

const [tasks = ""] = command.args;
const { out, ...options } = command.opts<RunOptions & { out: string }>();

function print(line = ""): void {
  process.stdout.write(`${line}\n`);
}

async function finished(name: string, source: string, strategy?: Strategy): Promise<Summary & { rows: Result[] }> {
  const dir = join(out, name);

  const onEvent: RunOptions["onEvent"] = (event) => {
    if (event.type === "ended") process.stderr.write(`${name}: ${inline(event.task_id)} ${event.outcome}\n`);
  };

  const summary = existsSync(join(dir, "run.json"))
    ? await resume(dir, { maxAttempts: options.maxAttempts, onEvent })
    : await run(source, { ...options, strategy, out: dir, onEvent });

  const rows: Result[] = [];
  for await (const row of readResults(dir)) rows.push(row);

  const unfinished = rows.find(({ outcome }) => outcome === "errored" || outcome === "cancelled");
  if (unfinished) throw new TillgreenError(`${dir} is not finished: ${unfinished.reason}\nRun this again to go on.`);

  return { ...summary, rows };
}

async function measure(): Promise<void> {
  print("| Strategy | Solved by attempt | Samples that stalled | Calls | Tokens in | Tokens out | Time |");
  print("| --- | --- | --- | --- | --- | --- | --- |");

  for (const strategy of Strategy.options) {
    const { solved_by_attempt, samples, rows, usage, seconds } = await finished(strategy, tasks, strategy);
    const solved = `${solved_by_attempt.join(", ")} of ${samples}`;
    const stalled = rows.filter(({ stalls }) => stalls).length;

    print(
      `| ${[strategy, solved, stalled, usage.calls, tokensIn(usage), usage.output_tokens, showSeconds(seconds)].join(" | ")} |`,
    );
  }

  for (const other of ["feedback", "resample"])
    print(`\n${await report(join(out, other), { other: join(out, "critic") })}`);

  print(await report((await finished("rubric", RUBRIC_TASK)).dir));
}

await measure().catch((error: unknown) => {
  if (!(error instanceof TillgreenError)) throw error;
  command.error(error.message, { exitCode: 2 });
});
