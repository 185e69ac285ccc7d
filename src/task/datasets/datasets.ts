import { TillgreenError } from "../../errors.js";
import type { FileRecord } from "../../input/file-record.js";
import { isPlainObject } from "../../input/value.js";
import type { Task } from "../task.js";
import { isBigCodeBench, readBigCodeBench } from "./bigcodebench.js";
import { EVALPLUS_SECONDS, isEvalPlus, readHumanEval } from "./humaneval.js";
import { readMbpp } from "./mbpp.js";

/** Reads a row of a published dataset. Undefined means that the record is none, and so should be a task of ours. */
export function readDataset(record: FileRecord): Task | undefined {
  const { value: row } = record;
  if (!isPlainObject(row) || !("task_id" in row) || "tests" in row) return undefined;

  const refuse = (problem: string): TillgreenError => new TillgreenError(`${record.locate()}: ${problem}`);
  const id = typeof row.task_id === "string" ? row.task_id : "";

  if ("plus_input" in row) {
    throw refuse(
      "this EvalPlus file keeps its added tests in `plus_input`, so it would be scored on the original, weak ones. " +
        `Use ${/^mbpp/i.test(id) ? "MbppPlus" : "HumanEvalPlus"}-OriginFmt.jsonl.gz instead.`,
    );
  }

  const language = /^(Java|Go|CPP|Rust)\/\d+$/.exec(id)?.[1];
  if (language && "test" in row) {
    throw refuse(
      `this is HumanEvalPack's ${language} file. Only its Python and JavaScript files can be sealed and read.`,
    );
  }

  if (isBigCodeBench(row)) return readBigCodeBench(record);
  if ("test_list" in row) return readMbpp(record);

  if (!("test" in row) && ["completion", "solution", "drafts"].some((key) => key in row)) {
    throw refuse(
      `this is a ${"drafts" in row ? "recording" : "sample"} and not a task. ${"drafts" in row ? "Pass it with --replay." : "The tasks come first, then the samples."}`,
    );
  }

  return readHumanEval(record);
}

/** What is known to be wrong with a published task, so that a score on it is not taken at face value. */
export function knownDefect({ tests, holdout }: Task): string | undefined {
  const isBroken = [tests, holdout].some(
    (suite) => suite?.kind === "code" && suite.code.includes("_poly(*candidate(*inp), inp)"),
  );

  return isBroken ? "its HumanEval+ test is broken as published, so that not even its own reference passes" : undefined;
}

/** Why right answers may time out on these tasks, if they may. */
export function timeLimitWarning(tasks: readonly Task[]): string | undefined {
  const rushed = tasks.find(
    ({ tests, holdout, limits }) =>
      limits.timeout < EVALPLUS_SECONDS &&
      [tests, holdout].some((suite) => suite?.kind === "code" && isEvalPlus(suite.code)),
  );

  return (
    rushed &&
    `Right answers can time out on EvalPlus's tests in ${rushed.limits.timeout} s. Without --timeout they get ${EVALPLUS_SECONDS} s.`
  );
}
