import type { z } from "zod";
import type { ExecResult } from "../check/program.js";
import { readProgram } from "../commands/exec-files.js";
import { readExecOptions } from "../commands/read-options.js";
import { storedFile } from "../draft/stored-files.js";
import { TillgreenError } from "../errors.js";
import { recordsUnder } from "../input/json.js";
import { specOfProgram } from "../languages/languages.js";
import type { Entry, SuiteName } from "../loop/history.js";
import { demandOfRequest, sendRequest, type Reply, type SandboxRequest } from "../queue/requests.js";
import type { Cluster } from "../run/cluster.js";
import { examineTests } from "../run/preflight.js";
import { problemWithPackages } from "../sandbox/image-spec.js";
import { DEFAULT_LIMITS, withLimits } from "../sandbox/limits.js";
import { loadTasks, SentTasks } from "../task/load.js";
import { loadCandidates } from "../task/samples.js";
import { suitesOf } from "../task/task.js";
import { Refusal } from "./refusal.js";
import type { CheckReply, CheckRequest, ExecRequest } from "./schemas.js";

const TRIES = 3;

/** Time for a dead worker to be replaced, or for Redis to restart. */
const PATIENCE_SECONDS = 15;

export async function execFor(
  cluster: Cluster,
  { code, stdin, ...options }: z.output<typeof ExecRequest>,
  signal: AbortSignal,
): Promise<ExecResult> {
  const read = readExecOptions(options);
  const { image, args = [], packages = [] } = read;
  const { language, files: given } = readProgram({ code }, read);

  const badPackages = problemWithPackages(specOfProgram(language, image, packages));
  if (badPackages) throw new TillgreenError(`packages: ${badPackages}.`);

  const [main, ...others] = given;
  const stored = ({ path, content, executable }: typeof main): ReturnType<typeof storedFile> =>
    storedFile(path, content, executable);
  const limits = withLimits(DEFAULT_LIMITS, read);

  const { ran } = await send(
    cluster,
    () => ({
      type: "exec",
      language,
      files: [stored(main), ...others.map(stored)],
      args,
      stdin,
      limits,
      image,
      packages,
    }),
    signal,
  );

  if (!ran) throw new TypeError("a worker answered exec with something else");
  return ran;
}

export async function checkFor(
  cluster: Cluster,
  { task: _task, solution, completion, files, ...limits }: z.output<typeof CheckRequest>,
  text: string,
  signal: AbortSignal,
): Promise<z.infer<typeof CheckReply>> {
  const [loaded] = await loadTasks(new SentTasks(recordsUnder("task", text)));
  if (!loaded?.tests) throw new TillgreenError('task: has no "tests", and a check asks no judge. Submit it as a run.');

  const task = { ...loaded, limits: withLimits(loaded.limits, readExecOptions(limits)) };
  if ((solution ?? completion ?? files) === undefined)
    throw new TillgreenError('Give the candidate as "solution", "completion" or "files".');

  const [candidate] = await loadCandidates([{ task_id: task.id, solution, completion, files }], [task], () => {});
  if (!candidate) throw new TypeError("a sample went missing");

  const check = async (suite: SuiteName): Promise<Extract<Entry, { type: "check" }>> => {
    const { draft } = candidate;
    const { entry } = await send(
      cluster,
      (vanishedBefore) => ({ type: "check", task, suite, draft, vanishedBefore }),
      signal,
    );

    if (entry?.type !== "check") throw new TypeError("a worker answered a check with something else");
    return entry;
  };

  const { result, image } = await check("tests");
  const holdout = result.verdict === "passed" && task.holdout ? (await check("holdout")).result : undefined;
  const passed = (holdout ?? result).verdict === "passed";

  // A pass shows that the tests are sound, and a test program that is not says so itself.
  if (!passed && suitesOf(task).some(({ kind }) => kind !== "code"))
    await examineTests(cluster, [task], { seconds: PATIENCE_SECONDS, signal });

  return { passed, ...result, holdout_verdict: holdout?.verdict ?? null, image };
}

/** Has a worker do a request, and tries again after a fault. It gives up when nobody is there to do it. */
async function send(
  cluster: Cluster,
  requestFor: (vanishedBefore: boolean) => SandboxRequest,
  signal: AbortSignal,
): Promise<Reply> {
  const obstacle = async (): Promise<Refusal | undefined> => {
    if (!cluster.isUp) return new Refusal("no_redis", cluster.outage);

    const roster = await cluster.roster();
    const demand = demandOfRequest(requestFor(false));
    const [refusal, absence] = [roster.refusalOf(demand), roster.obstacleTo(demand)];

    return refusal ? new Refusal("bad_request", refusal) : absence ? new Refusal("no_worker", absence) : undefined;
  };

  const atOnce = await cluster.unlessAway(obstacle());
  if (atOnce) throw atOnce;

  const hopeless = new AbortController();
  const either = AbortSignal.any([signal, hopeless.signal]);
  let rounds = 0;

  const watch = setInterval(() => {
    obstacle().then(
      (found) => {
        rounds = found ? rounds + 1 : 0;
        if (rounds >= PATIENCE_SECONDS) hopeless.abort(found);
      },
      () => {},
    );
  }, 1000);

  try {
    for (let tries = 1, hasVanished = false; ; tries++) {
      const reply: Reply = await cluster.unlessAway(
        sendRequest(cluster.dispatcher, requestFor(hasVanished), either),
        either,
      );

      if (reply.fatal !== undefined) throw new TillgreenError(reply.fatal);
      if (reply.entry?.type !== "fault") return reply;
      if (tries === TRIES) throw new Refusal("fault", `The sandbox failed ${TRIES} times: ${reply.entry.message}.`);

      hasVanished ||= reply.entry.vanished === true;
    }
  } catch (error) {
    either.throwIfAborted();
    throw error;
  } finally {
    clearInterval(watch);
  }
}
