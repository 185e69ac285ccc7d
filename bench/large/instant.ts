import { eachCase } from "../../src/check/case-list.js";
import { StdioCase } from "../../src/check/stdio/suite.js";
import { planCheck } from "../../src/commands/check.js";
import { readCheckOptions } from "../../src/commands/options/check.js";
import { mainCode } from "../../src/draft/draft.js";
import { openProviders } from "../../src/model/providers/providers.js";
import { BlobCache } from "../../src/queue/blobs.js";
import { withCluster } from "../../src/run/cluster.js";
import { localCluster } from "../../src/run/local.js";
import { submitRun } from "../../src/run/submit.js";
import type { PreparedWork } from "../../src/worker/prepared.js";
import { modelHandler, type StepHandler } from "../../src/worker/step-handlers.js";

// `check TASKS SAMPLES --out FOLDER` with a sandbox that answers at once. All else is the product's own path, and the
// stored cases are fetched and read as a real check would.

const [tasks = "", samples = "", out = ""] = process.argv.slice(2);

const options = readCheckOptions({ out, concurrency: 32 });
const submission = await planCheck([tasks], samples, options);
const prepared: PreparedWork = { model: modelHandler(await openProviders([], {}), {}), check: () => check };

const check: StepHandler = async (step, { task: { tests }, blobsKey }) => {
  if (step.type !== "check" || tests?.kind !== "stdio") throw new TypeError("this is no check of cases");

  let total = 0;
  for await (const _ of eachCase(tests.cases, StdioCase, cache.sourceAt(blobsKey))) total += 1;

  const isRight = !mainCode(step.draft).includes("wrong");
  const verdict = isRight ? "passed" : "failed";
  const result = {
    verdict,
    trust: "sealed",
    feedback: isRight ? "" : "It is wrong.",
    tests_passed: isRight ? total : 0,
    tests_total: total,
    seconds: 0,
    memory: 0,
  } as const;

  return { entry: { type: "check", suite: step.suite, image: "", result } };
};

const opening = localCluster(submission.settings, prepared, options);
const cache = new BlobCache((await opening).dispatcher.redis);

await withCluster(opening, (cluster) => submitRun(submission, cluster, options));
