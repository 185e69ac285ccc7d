import type { Change } from "../draft/draft.js";
import type { Entry } from "../loop/history.js";
import { LONGEST_DELAY } from "../loop/retries.js";
import { counted, inline, showSeconds } from "../record/wording.js";
import type { Display } from "./display.js";
import { colour, say, sayQuoted } from "./terminal.js";

const LINES_OF_A_RESULT = 8;
const LINES_OF_FEEDBACK = 40;

/** The display for a single sample: each step with its time, what failed and why. */
export function story(): Display {
  let isIntroduced = false;

  return {
    show(event) {
      if (event.type !== "step") return;

      // A warning follows, once it is known what the model refuses.
      if (event.entry.type === "fault" && event.entry.cause === "fallback") return;

      if (!isIntroduced) say(`\n${colour.bold(inline(event.task_id))}`);
      isIntroduced = true;

      const { headline, details = "" } = describeEntry(event.entry);
      say(`  attempt ${event.attempt}  ${headline}  ${colour.dim(showSeconds(event.seconds))}`);

      sayQuoted(details);
    },

    close: () => say(),
  };
}

function describeEntry(entry: Entry): { headline: string; details?: string } {
  switch (entry.type) {
    case "research": {
      const { citations, errors } = entry.notes;
      const sources = new Set(citations.map(({ url, title }) => `${title} ${url ?? ""}`));

      return {
        headline: `research  ${counted(sources.size, "source")}`,
        details: [...sources, ...errors.map((error) => `Failed: ${error}`)].join("\n"),
      };
    }

    case "draft": {
      const { files, changes } = entry.draft;
      const lines = files.reduce((total, { content }) => total + content.trimEnd().split("\n").length, 0);
      const where = files.length > 1 ? ` in ${files.length} files` : "";
      const afresh = entry.stall ? `, written afresh since ${entry.stall}` : "";

      const size = changes ? describeChanges(changes) : `${counted(lines, "line")}${where}`;

      return { headline: `draft     ${size}${afresh}`, details: entry.notes };
    }

    case "check": {
      const { verdict, feedback } = entry.result;
      const paint = verdict === "passed" ? colour.green : colour.red;
      return {
        headline: `${entry.suite === "tests" ? "check  " : "holdout"}   ${paint(verdict)}`,
        details: cutMiddleLines(feedback),
      };
    }

    case "critique": {
      const { root_cause, fix_plan } = entry.critique;
      return {
        headline: "critique",
        details: [`Root cause: ${root_cause}`, ...fix_plan.map((step) => `- ${step}`)].join("\n"),
      };
    }

    case "judgement": {
      const { score, is_acceptable, findings, feedback } = entry.judgement;
      const lines = findings.map(
        ({ met, criterion, finding }) => `${met ? "Met" : "Not met"}: ${criterion}: ${finding}`,
      );

      return {
        headline: `judge     ${score} of 5, ${is_acceptable ? "acceptable" : colour.red("not acceptable")}`,
        details: [...lines, feedback].join("\n").trim(),
      };
    }

    case "tool_use":
      return { headline: `${nameOf(entry.step)}  calls ${inline(entry.calls.map(({ name }) => name).join(", "))}` };

    case "tool_result": {
      const { name, output, is_error } = entry.result;
      const lines = output.slice(0, 1000).split("\n");

      return {
        headline: `${nameOf("tool")}  ${inline(name)}${is_error ? ` ${colour.yellow("gave an error")}` : ""}`,
        details: lines.slice(0, LINES_OF_A_RESULT).join("\n"),
      };
    }

    case "reopened":
      return { headline: "reopened", details: entry.hint && `Hint: ${entry.hint}` };

    case "fault": {
      const wait = entry.retry_after
        ? `waiting ${showSeconds(Math.min(entry.retry_after, LONGEST_DELAY))}, which`
        : "this";
      return {
        headline: `${nameOf(entry.step)}  ${colour.yellow(`${inline(entry.message)}; ${wait} costs no attempt`)}`,
      };
    }

    case "paused":
      return { headline: `${nameOf(entry.step)}  paused by the provider` };

    default:
      return { headline: `${nameOf(entry.step)}  ${colour.yellow(inline(entry.message))}` };
  }
}

function describeChanges(changes: readonly Change[]): string {
  if (changes.length === 0) return "no change";

  return changes.length > 3 ? counted(changes.length, "file") : inline(changes.map(({ path }) => path).join(", "));
}

/** The output of a real suite is long, and the run folder has all that a writer was told. */
function cutMiddleLines(feedback: string): string {
  const lines = feedback.split("\n");
  const half = LINES_OF_FEEDBACK / 2;

  return lines.length <= LINES_OF_FEEDBACK + 1
    ? feedback
    : [...lines.slice(0, half), `[... ${lines.length - LINES_OF_FEEDBACK} more lines ...]`, ...lines.slice(-half)].join(
        "\n",
      );
}

function nameOf(step: string): string {
  return (step === "generate" ? "draft" : step).padEnd("critique".length);
}
