import type { VNode } from "preact";
import { allTokens } from "../../loop/tokens.js";
import { showSeconds } from "../../record/wording.js";
import type { RunView } from "../../report/views/run.js";
import { useSource } from "../data/source.js";
import { costOf, decidedIn, finishedIn, many, showCount, showShare, solveRateOf } from "../figures.js";
import { RunBadge } from "../parts/badge.js";
import { Byline } from "../parts/byline.js";
import { OutcomeBar } from "../parts/outcome-bar.js";
import { Heading, Notice, Tile } from "../parts/page.js";
import { href, type Query } from "../route.js";
import { SampleStory } from "../story/story-page.js";
import { AttemptsChart } from "./attempts-chart.js";
import { Groups } from "./groups.js";
import { PassRates } from "./pass-rates.js";
import { SamplesTable } from "./samples-table.js";
import type { OpenedRun } from "./selection.js";
import { Spending } from "./spending.js";
import { TaskMap } from "./task-map.js";
import { TrustOfPasses } from "./trust.js";
import { Verdicts } from "./verdicts.js";

export function RunPage({ view, query }: { view: OpenedRun; query: Query }): VNode {
  const { file } = useSource();
  const { run, rows } = view;
  const { summary } = run;
  const [only] = rows.length === 1 ? rows : [];
  const isUnchecked = Boolean(summary.outcomes.generated);
  const home: [string, string] = [file ? "Comparison" : "Runs", href([])];

  return (
    <>
      <Heading title={run.title} badge={<RunBadge run={run} />} above={file?.home[0] === "runs" ? [] : [home]}>
        <Byline run={run} />
      </Heading>
      <Interruption view={view} />
      {summary.warnings.map((warning) => (
        <Notice key={warning}>{warning}</Notice>
      ))}
      {isUnchecked && (
        <Notice>
          This run only wrote drafts. To score them: <code>tillgreen check TASKS {view.folder ?? "FOLDER"}</code>
        </Notice>
      )}
      <Tiles view={view} />
      {only && <SampleStory run={run} row={only} query={query} />}
      {!isUnchecked && (
        <div class="panels">
          {summary.solved_by_attempt.length > 1 || only ? (
            <AttemptsChart run={run} query={query} />
          ) : (
            <TaskMap rows={rows} query={query} />
          )}
          {Object.keys(summary.pass_at_k).length > 0 && <PassRates run={run} />}
          <Verdicts rows={rows} query={query} />
        </div>
      )}
      {summary.usage.calls > 0 && <Spending summary={summary} />}
      {!only && <TrustOfPasses view={view} query={query} />}
      {!isUnchecked && <Groups groups={view.groups} query={query} />}
      {!only && <SamplesTable view={view} query={query} />}
    </>
  );
}

/** Why a run is not moving, and how to go on with one that is unfinished. */
function Interruption({ view: { run, folder = "FOLDER", resumeFlags } }: { view: RunView }): VNode | null {
  const { state, problem, summary } = run;
  if (state === "running") return problem ? <Notice>{problem}</Notice> : null;
  if (summary.status !== "unfinished" && !summary.stopped) return null;

  return (
    <Notice>
      {summary.stopped ? `The run was stopped. ${summary.stopped}` : (problem ?? "The run did not finish.")}
      {summary.status === "unfinished" && resumeFlags && (
        <>
          {" "}
          To go on: <code>tillgreen resume {[folder, ...resumeFlags].join(" ")}</code>
        </>
      )}
    </Notice>
  );
}

function Tiles({ view: { run, rows } }: { view: RunView }): VNode {
  const { samples, tasks, outcomes, intervals, usage, seconds, fix } = run.summary;
  const finished = finishedIn(run);
  const mayBeAsking = run.state !== "ended" && run.model !== null && run.model !== "replay";
  const withoutCalls = mayBeAsking ? "No model has answered yet" : "No model was called";
  // The interval is for the mean over tasks, which is the share of samples only if every task has as many.
  const isEven = rows.every(({ sample }) => sample + 1 <= samples / tasks);

  return (
    <div class="tiles">
      {fix?.patch ? (
        <Tile label="Patch" value={fix.applied ? "Applied" : "Not applied"}>
          {fix.conflicts.length > 0 ? `Changed meanwhile: ${fix.conflicts.join(", ")}` : many(fix.files.length, "file")}
        </Tile>
      ) : (
        <Tile label="Solve rate" value={showShare(solveRateOf(run))}>
          {outcomes.generated
            ? "Nothing was checked"
            : intervals.solve_rate && samples > 1 && isEven
              ? `95% interval ${intervals.solve_rate.map(showShare).join(" to ")}`
              : `${showCount(outcomes.solved)} of ${showCount(decidedIn(run))}${decidedIn(run) < samples ? " so far" : ""}`}
        </Tile>
      )}
      <Tile
        label="Samples"
        value={finished < samples ? `${showCount(finished)} of ${showCount(samples)}` : showCount(samples)}
      >
        <OutcomeBar run={run} />
      </Tile>
      <Tile label="Cost" value={costOf(run)}>
        {usage.calls === 0 ? withoutCalls : `${many(usage.calls, "call")}, ${many(allTokens(usage), "token")}`}
      </Tile>
      <Tile label="Time" value={showSeconds(seconds)}>
        {many(tasks, "task")}
        {finished > 1 &&
          seconds > 0 &&
          `, ${(finished / seconds).toFixed(finished < seconds ? 2 : 1)} samples a second`}
      </Tile>
    </div>
  );
}
