import { isScript, unstored } from "../../draft/stored-files.js";
import { pythonSettings } from "../../languages/adapters/python.js";
import { goSettings } from "../../languages/go.js";
import { PLACES } from "../../sandbox/docker/restrictions.js";
import type { Ending, Sandbox } from "../../sandbox/sandbox.js";
import type { SuiteOf } from "../../task/task.js";
import { hooksFor, REPORTS, RUN_SCRIPT } from "../command/hooks.js";
import { UNFINISHED } from "../command/journal.js";
import { DID_NOT_BUILD, hollowSuccess, Results, type Reading } from "../command/results.js";
import { describeExit } from "../feedback.js";
import type { Observation, Trial } from "../observation.js";

/** The command and the draft run as one user in one folder, where the test files are root's. */
export async function tryCommand(
  sandbox: Sandbox,
  { task, suite, draft, containerSpec }: Trial<SuiteOf<"command">>,
  seen: Observation,
  signal?: AbortSignal,
): Promise<Ending> {
  const results = new Results();

  const ending = await sandbox.execute(
    {
      ...containerSpec,
      hostsFile: true,
      exposesTests: true,
      fixed: [
        ...suite.files.map(unstored),
        ...hooksFor(draft.files.map(({ path }) => `${PLACES.candidate.home}/${path}`)),
      ],
      candidate: {
        argv: ["sh", RUN_SCRIPT, suite.command],
        env: [...pythonSettings(task.limits), ...goSettings(task.limits)],
        files: draft.files.map((file) => ({ ...file, executable: isScript(file.content) })),
        reportBytes: 0,
      },
      collect: REPORTS,
      onOutput(_role, channel, bytes) {
        results.add(channel, bytes);
        if (channel !== "file") seen.output.command.add(bytes);
      },
    },
    signal,
  );

  conclude(await results.read(), ending, seen);
  return ending;
}

function conclude(
  { tally, isKnownRunner }: Reading,
  { candidate, limit, files_read }: Ending,
  seen: Observation,
): void {
  const { counts, results, total } = tally;

  seen.results = results.map(({ name, verdict }) => ({ name, verdict }));
  seen.passed = counts.passed;
  seen.progress = candidate?.signal === 0 ? "finished" : "unfinished";

  const failures = results.filter(({ verdict }) => verdict === "failed");
  for (const { name, detail } of failures)
    seen.fail({ test: name, error: detail.replaceAll("\n", "\n  ") || "failed" });
  seen.failed = counts.failed;

  // The output also speaks of tests that passed, so it is shown only if the results do not say enough.
  const isExplained = failures.length > 0 && failures.every(({ detail }) => detail !== "" && detail !== UNFINISHED);
  if (isExplained) seen.output.command.clear();

  if (limit || !candidate || candidate.signal !== 0 || counts.failed > 0) return;

  if (candidate.code !== 0 && DID_NOT_BUILD.test(seen.output.command.text)) {
    seen.loadProblem = { type: "compile_error", text: "" };
    return;
  }

  const hollow = hollowSuccess(tally, isKnownRunner);

  if (candidate.code !== 0) seen.fail({ error: `The command ended ${describeExit(candidate)}.` });
  else if (hollow) seen.fail({ error: hollow });
  else if (total === 0 && !files_read) seen.fail({ error: "The command succeeded, but never read the solution." });
  else seen.exitStatusOnly = total === 0;
}
