import type { Entry } from "../loop/history.js";
import { counted, inline, showSeconds } from "../record/wording.js";
import type { Display } from "./display.js";
import { colour, say, sayQuoted } from "./terminal.js";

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
    case "draft": {
      const { files } = entry.draft;
      const lines = files.reduce((total, { content }) => total + content.trimEnd().split("\n").length, 0);
      const where = files.length > 1 ? ` in ${files.length} files` : "";

      return { headline: `draft     ${counted(lines, "line")}${where}`, details: entry.notes };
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
