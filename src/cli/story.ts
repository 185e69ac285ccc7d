import type { Entry } from "../loop/history.js";
import { counted, inline, showSeconds } from "../record/wording.js";
import type { Display } from "./display.js";
import { colour, say, sayQuoted } from "./terminal.js";

const LINES_OF_A_RESULT = 8;

/** The display for a single sample: each step with its time, what failed and why. */
export function story(): Display {
  let isIntroduced = false;

  return {
    show(event) {
      if (event.type !== "step") return;

      if (!isIntroduced) say(`\n${colour.bold(inline(event.task_id))}`);
      isIntroduced = true;

      const { headline, details = "" } = tell(event.entry);
      say(`  attempt ${event.attempt}  ${headline}  ${colour.dim(showSeconds(event.seconds))}`);

      sayQuoted(details);
    },

    close: () => say(),
  };
}

function tell(entry: Entry): { headline: string; details?: string } {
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
      const { files } = entry.draft;
      const lines = files.reduce((total, { content }) => total + content.trimEnd().split("\n").length, 0);
      const where = files.length > 1 ? ` in ${files.length} files` : "";
      const afresh = entry.stall ? `, written afresh since ${entry.stall}` : "";

      return { headline: `draft     ${counted(lines, "line")}${where}${afresh}`, details: entry.notes };
    }

    case "check": {
      const { verdict, feedback } = entry.result;
      const paint = verdict === "passed" ? colour.green : colour.red;
      return { headline: `${entry.suite === "tests" ? "check  " : "holdout"}   ${paint(verdict)}`, details: feedback };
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

    case "fault":
      return { headline: `${nameOf(entry.step)}  ${colour.yellow(`${inline(entry.message)}; this costs no attempt`)}` };

    case "paused":
      return { headline: `${nameOf(entry.step)}  paused by the provider` };

    default:
      return { headline: `${nameOf(entry.step)}  ${colour.yellow(inline(entry.message))}` };
  }
}

function nameOf(step: string): string {
  return (step === "generate" ? "draft" : step).padEnd("critique".length);
}
