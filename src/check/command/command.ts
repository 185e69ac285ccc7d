import { readSources } from "../../sandbox/images.js";
import { PLACES } from "../../sandbox/restrictions.js";
import type { Ending, Sandbox, SandboxFile } from "../../sandbox/sandbox.js";
import type { Draft } from "../../task/draft.js";
import { isScript, unstored } from "../../task/stored-files.js";
import type { SuiteOf } from "../../task/task.js";
import { describeExit } from "../feedback.js";
import { goSettings } from "../languages/languages.js";
import { pythonSettings } from "../languages/python.js";
import type { Observation, Trial } from "../observation.js";
import { runnersOf } from "./runners.js";
import { Tally } from "./tally.js";
import { Transcript } from "./transcript.js";

const REPORTS = { suffix: ".xml", bytes: 4 * 2 ** 20 };

const DID_NOT_BUILD = /^FAIL\s.*\[(build|setup) failed\]$|^error: could not compile /m;

/** The command and the draft run as one user in one folder, where the test files are root's. */
export async function tryCommand(
  sandbox: Sandbox,
  { task, suite, draft, enclosure }: Trial<SuiteOf<"command">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const runners = runnersOf(suite);
  const transcript = new Transcript(runners, new Tally(suite.files));
  const reports: Buffer[][] = [[]];

  const ending = await sandbox.execute(
    {
      ...enclosure,
      hostsFile: true,
      fixed: [...suite.files.map(unstored), ...hooksFor(draft)],
      candidate: {
        argv: ["sh", ".tillgreen/run.sh", suite.command],
        env: [...pythonSettings(task.limits), ...goSettings(task.limits)],
        files: draft.files.map((file) => ({ ...file, executable: isScript(file.content) })),
        reportBytes: 0,
      },
      collect: REPORTS,
      onOutput(_role, channel, bytes) {
        if (channel !== "file") {
          transcript.add(channel, bytes);
          seen.output.command.add(bytes);
        } else if (bytes.length > 0) {
          reports.at(-1)?.push(bytes);
        } else {
          reports.push([]);
        }
      },
    },
    signal,
  );

  const reported = await tallyOf(reports.slice(0, -1), new Tally(suite.files));
  const printed = transcript.finish();

  // A runner may both print its results and write a report, so they are not added up. A failure in either counts.
  const printedSaysMore = reported.total === 0 || (printed.counts.failed > 0 && reported.counts.failed === 0);

  conclude(printedSaysMore ? printed : reported, ending, runners.length > 0, seen);
  return ending;
}

/** sandbox-images/command, and the paths by which its hooks know the draft. */
function hooksFor({ files }: Draft): SandboxFile[] {
  const paths = files.map(({ path }) => `${PLACES.candidate.home}/${path}`);
  const hooks = [...readSources("command"), { path: "draft.json", content: JSON.stringify(paths) }];

  return hooks.map((file) => ({ ...file, path: `.tillgreen/${file.path}` }));
}

async function tallyOf(reports: readonly Buffer[][], tally: Tally): Promise<Tally> {
  if (reports.length === 0) return tally;

  // The XML parser is slow to load, and most checks do without it.
  const { readJUnit } = await import("./junit.js");
  for (const pieces of reports) readJUnit(Buffer.concat(pieces).toString(), tally);

  return tally;
}

function conclude(
  { counts, results, total }: Tally,
  { candidate, limit, files_read }: Ending,
  isKnownRunner: boolean,
  seen: Observation,
): void {
  seen.results = results.map(({ name, verdict }) => ({ name, verdict }));
  seen.passed = counts.passed;
  seen.progress = candidate?.signal === 0 ? "finished" : "unfinished";

  const failures = results.filter(({ verdict }) => verdict === "failed");
  for (const { name, detail } of failures)
    seen.fail({ test: name, error: detail.replaceAll("\n", "\n  ") || "failed" });
  seen.failed = counts.failed;

  // The output also speaks of tests that passed, so it is shown only if the results do not say enough.
  if (failures.length > 0 && failures.every(({ detail }) => detail !== "")) seen.output.command.clear();

  if (limit || !candidate || candidate.signal !== 0 || counts.failed > 0) return;

  if (candidate.code !== 0 && DID_NOT_BUILD.test(seen.output.command.text)) {
    seen.loadProblem = { type: "compile_error", text: "" };
    return;
  }

  if (candidate.code !== 0) seen.fail({ error: `The command ended ${describeExit(candidate)}.` });
  else if (total > 0 && counts.passed === 0) seen.fail({ error: "Every test was skipped." });
  else if (total === 0 && isKnownRunner) seen.fail({ error: "The command succeeded, but no test was run." });
  else if (total === 0 && !files_read) seen.fail({ error: "The command succeeded, but never read the solution." });
  else seen.exitStatusOnly = total === 0;
}
