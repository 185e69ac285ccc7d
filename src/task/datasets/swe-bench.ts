import { z } from "zod";
import { ROOMY_LIMITS } from "../../check/kinds/repository.js";
import { words } from "../../input/fields.js";
import { jsonIn } from "../../input/text.js";
import { commitId, imageName } from "../../sandbox/image-spec.js";
import { Unscorable } from "../task-set.js";
import type { Dataset, DatasetTask, RowReading } from "./dataset.js";
import { testsOfInstance, WORKDIR } from "./swe-bench-tests.js";

/** The Hub has a list as JSON in a string. */
const names = z.preprocess(
  (given) => (typeof given === "string" ? (jsonIn(given) ?? given) : given),
  z.array(z.string()),
);

const Row = z.object({
  repo: words,
  version: z.coerce.string().default(""),
  base_commit: commitId,
  problem_statement: words,
  patch: z.string().nullish(),
  test_patch: z.string(),
  FAIL_TO_PASS: names,
  PASS_TO_PASS: names,

  // From version 5 of the harness on.
  image: imageName.nullish(),
  eval_script: z.string().nullish(),
  log_parser: z.string().nullish(),
});

export const sweBench: Dataset = {
  name: "swe-bench",
  title: "SWE-bench",
  matches: (row) => "instance_id" in row && "FAIL_TO_PASS" in row,
  idKeys: ["instance_id"],
  content: "problem_statement hints_text patch test_patch FAIL_TO_PASS PASS_TO_PASS eval_script image_assets".split(
    " ",
  ),
  toTask: readInstance,
  solutionsIn: ({ patch }) => (typeof patch === "string" ? [patch] : []),
};

function readInstance({ id, record, parse }: RowReading): DatasetTask {
  const instance = parse(Row);
  const { problem_statement, base_commit, test_patch, FAIL_TO_PASS, PASS_TO_PASS } = instance;

  const tests =
    FAIL_TO_PASS.length === 0 ? "lists no test that must turn from failing to passing" : testsOfInstance(instance);
  if (typeof tests === "string") throw new Unscorable(`${record.locate()}: ${JSON.stringify(id)} ${tests}.`);

  return {
    prompt: problem_statement,
    language: "python",
    entry_point: "",
    prompt_is_code: false,
    preamble: "",
    image: instance.image ?? `swebench/sweb.eval.x86_64.${id.toLowerCase().replaceAll("__", "_1776_")}:latest`,

    // Its harness lets a patch change any file but those of the test patch.
    repository: { workdir: WORKDIR, commit: base_commit, allow: ["**"], prepare: tests.prepare },
    tests: {
      kind: "repository",
      command: tests.command,
      files: [],
      must_pass: FAIL_TO_PASS,
      swe_bench: { test_patch, log: tests.log, must_not_fail: PASS_TO_PASS },
    },
    reference: instance.patch ?? undefined,
    limits: { ...ROOMY_LIMITS, timeout: 1800 },
  };
}
