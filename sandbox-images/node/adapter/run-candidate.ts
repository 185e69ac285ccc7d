// The program that runs as the candidate's user: it loads the solution, then runs cases or answers the tests.

import { runCases, type CasesJob } from "./cases.js";
import { awaitFiles, exit, takeJob } from "./host.js";
import { load, type SolutionJob } from "./load.js";
import { CandidatePeer } from "./serving.js";

async function main(): Promise<CandidatePeer> {
  const job: SolutionJob | (SolutionJob & CasesJob) = takeJob();

  const lookUp = await load(job);
  if (!("calls" in job)) return new CandidatePeer(lookUp);

  const entryPoint = lookUp(job.entry_point);
  await runCases(Object(entryPoint), job);

  // Timers that the solution left running must not delay the verdict.
  return exit(0);
}

awaitFiles();
void main();
