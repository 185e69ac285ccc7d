import type { VNode } from "preact";
import type { Draft } from "../../draft/draft.js";
import { tokensIn } from "../../loop/tokens.js";
import { showSeconds } from "../../record/wording.js";
import type { StoryStep } from "../../report/views/story.js";
import { inWords, showCost, showCount } from "../figures.js";
import { toneOf } from "../parts/badge.js";
import { Icon, type IconName } from "../parts/icon.js";
import type { WithChildren } from "../parts/page.js";
import { amendQuery } from "../route.js";
import { Code } from "./code.js";
import { DraftFiles } from "./draft.js";
import { CheckFindings, Citations, Diagnosis, JudgeFindings } from "./findings.js";
import { Tree } from "./tree.js";

interface Telling extends WithChildren {
  icon: IconName;
  title: string;
  tone?: string;
}

export function Step({ step, previous }: { step: StoryStep; previous: Draft | undefined }): VNode {
  return <Frame {...tell(step, previous)} step={step} />;
}

/** A stop on an attempt's timeline, with what its step took. */
export function Frame({ icon, title, tone = "idle", step, children }: Telling & { step?: StoryStep }): VNode {
  const { call, worker, seconds } = step ?? {};
  const facts = [
    worker,
    call?.model,
    call &&
      `${showCount(tokensIn(call.usage))} in, ${showCount(call.usage.output_tokens)} out${call.estimated ? " (estimated)" : ""}`,
    typeof call?.cost_usd === "number" && showCost(call.cost_usd),
    seconds !== undefined && seconds > 0 && showSeconds(seconds),
  ];

  return (
    <li class="step">
      <span class={`marker ${tone}`}>
        <Icon name={icon} />
      </span>
      <div class="headline">
        <h3>{title}</h3>
        <span class="quiet push">{facts.filter(Boolean).join(" · ")}</span>
        {call && (
          <button type="button" class="small" onClick={() => amendQuery({ call: String(step?.seq) })}>
            Raw request
          </button>
        )}
      </div>
      {children}
    </li>
  );
}

function tell({ entry }: StoryStep, previous: Draft | undefined): Telling {
  switch (entry?.type) {
    case "research":
      return { icon: "book", title: "Research", children: <Citations notes={entry.notes} /> };

    case "draft":
      return {
        icon: "code",
        title: entry.stall ? `Draft, written afresh since ${entry.stall}` : "Draft",
        children: [
          entry.notes && (
            <p key="notes" class="said quiet">
              {entry.notes}
            </p>
          ),
          <DraftFiles key="files" draft={entry.draft} previous={previous} />,
        ],
      };

    case "check": {
      const { verdict } = entry.result;
      return {
        icon: verdict === "passed" ? "tick" : "cross",
        tone: toneOf(verdict),
        title: `${entry.suite === "tests" ? "Tests" : "Holdout, which no model sees"}: ${inWords(verdict)}`,
        children: <CheckFindings result={entry.result} />,
      };
    }

    case "critique":
      return { icon: "bulb", tone: "busy", title: "Root cause", children: <Diagnosis critique={entry.critique} /> };

    case "judgement": {
      const { score, is_acceptable } = entry.judgement;
      return {
        icon: "star",
        tone: is_acceptable ? "good" : "bad",
        title: `Judge: ${score} of 5, ${is_acceptable ? "acceptable" : "not acceptable"}`,
        children: <JudgeFindings judgement={entry.judgement} />,
      };
    }

    case "tool_use":
      return {
        icon: "terminal",
        title: "The model calls a tool",
        children: entry.calls.map(({ name, input }, at) => <Tree key={at} value={{ [name]: input }} />),
      };

    case "tool_result": {
      const { name, output, is_error } = entry.result;
      const title = is_error ? "The tool gave an error" : "The tool’s result";
      return {
        icon: "terminal",
        tone: is_error ? "warn" : "idle",
        title,
        children: <Code name={name} text={output} />,
      };
    }

    case "reopened":
      return { icon: "redo", title: entry.hint ? "Resumed with a hint" : "Resumed", children: said(entry.hint) };
    case "paused":
      return { icon: "dots", title: "Paused by the provider" };
    case "fault":
      return { icon: "redo", tone: "warn", title: "A fault, which costs no attempt", children: said(entry.message) };
    case "unusable":
      return { icon: "redo", tone: "warn", title: "A reply that could not be used", children: said(entry.message) };
    case "declined":
      return { icon: "cross", tone: "bad", title: "No reply", children: said(entry.message) };
    case undefined:
      return { icon: "dots", title: "A call that led to nothing" };
  }
}

function said(text: string | undefined): VNode | null {
  return text ? <p class="said">{text}</p> : null;
}
