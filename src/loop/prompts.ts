import type { Draft } from "../draft/draft.js";
import { takesSeveralFiles } from "../draft/paths.js";
import type { Critique } from "../task/recording.js";
import type { Notes } from "../task/research.js";
import type { Judgement } from "../task/rubric.js";
import type { Brief } from "../task/task.js";
import type { Role } from "./history.js";
import { requirementsOf } from "./requirements.js";
import type { Strategy } from "./settings.js";
import type { ModelStep } from "./step.js";

/** An attempt as a model may see it. There is no room here for tests, or for anything about a holdout. */
interface SeenAttempt {
  files: Draft["files"];
  feedback: string;
  critique?: Critique;
  judgement?: Judgement;
}

/** All that a model may know of a sample. */
export interface Seen {
  attempts: SeenAttempt[];
  hints: readonly string[];
  notes?: Notes;
  isStalled?: boolean;
}

export type Part = string | false | undefined;

export function seenAt({ type, attempts, hints, notes, stall }: ModelStep, strategy: Strategy): Seen {
  const shown = type === "generate" && strategy === "resample" ? [] : attempts;

  return {
    attempts: shown.map(({ draft, tests, critique, judgement }) => ({
      files: draft.files,
      feedback: tests?.feedback ?? "",
      critique,
      judgement,
    })),
    hints,
    notes,
    isStalled: stall !== undefined,
  };
}

/** `opening` is the user's own, in place of the task and its requirements. */
export function promptFor(role: Role, brief: Brief, seen: Seen, opening?: string): string {
  const requirements = (role === "generate" || role === "critique") && requirementsOf(brief);
  const start = opening === undefined ? [section("task", brief.prompt), requirements] : [opening];

  return [...start, ...partsFor(role, brief, seen)].filter(Boolean).join("\n\n");
}

function partsFor(role: Role, brief: Brief, { attempts, hints, notes, isStalled }: Seen): Part[] {
  const last = attempts.at(-1);
  const draft = last ? listing(last.files, brief) : "";
  const rubric = list("rubric", brief.rubric?.criteria ?? []);
  const advice = hints.map((hint) => section("advice_from_the_user", hint));

  switch (role) {
    case "research":
      return [rubric, ...advice, `You can reach only these sites: ${brief.research?.allowed_domains.join(", ")}`];

    case "judge":
      return [rubric, section("draft", draft)];

    case "critique":
      return [...advice, section("code", draft), section("check_output", last?.feedback ?? "")];

    case "generate": {
      const start = [rubric, notes?.text && section("research", withSources(notes)), ...advice];
      if (!last) return start;

      return [...start, ...(isStalled ? freshStart(attempts) : repair(draft, last, attempts))];
    }
  }
}

function repair(draft: string, last: SeenAttempt, attempts: readonly SeenAttempt[]): Part[] {
  return [
    section("last_attempt", draft),
    last.judgement ? section("judgement", review(last.judgement)) : section("check_output", last.feedback),
    list("fix_plan", last.critique?.fix_plan ?? []),
    ...lessons(attempts),
    last.judgement
      ? "Write a better version that addresses every point of this feedback."
      : "Write a corrected solution that has none of these faults.",
  ];
}

/** A model that is shown its old code again tends to write it again. A fix plan is about that code, so it goes too. */
function freshStart(attempts: readonly SeenAttempt[]): Part[] {
  const failures = new Set(attempts.map(withoutQuotedCode).filter(Boolean));
  const judgement = attempts.at(-1)?.judgement;

  return [
    ...Array.from(failures, (failure) => section("check_output", failure)),
    judgement && section("judgement", review(judgement)),
    ...lessons(attempts),
    "Earlier attempts fell short in these ways, and then repeated themselves. " +
      "Start afresh, with a different approach that has none of these faults.",
  ];
}

/** What must not come back: every root cause, and what the judge said before the last attempt. */
export function lessons(attempts: readonly Pick<SeenAttempt, "critique" | "judgement">[]): Part[] {
  const numbered = (name: string, texts: (string | undefined)[]): Part => {
    const lines = texts.flatMap((text, index) => (text ? [`Attempt ${index + 1}: ${text}`] : []));
    return lines.length > 0 && section(name, lines.join("\n"));
  };

  const causes = attempts.map(({ critique }) => critique?.root_cause);
  const feedback = attempts.slice(0, -1).map(({ judgement }) => judgement?.feedback);

  return [numbered("root_causes_so_far", causes), numbered("earlier_feedback", feedback)];
}

function review({ score, feedback, findings }: Judgement): string {
  const unmet = findings.filter(({ met }) => !met).map(({ criterion, finding }) => `Not met: ${criterion}: ${finding}`);

  return [`Score: ${score}/5. It was not accepted.`, ...unmet, `Feedback: ${feedback}`].join("\n");
}

/** A traceback or a compiler quotes lines of the draft, with marks beneath them. */
function withoutQuotedCode({ files, feedback }: SeenAttempt): string {
  const code = new Set(files.flatMap(({ content }) => content.split("\n").map((line) => line.trim())));

  return feedback
    .split("\n")
    .map((line) => ({ line, bare: line.replace(/^\s*(\d* *\| |>)/, "").trim() }))
    .filter(({ bare }) => !code.has(bare) && !/^[~^ ]*$/.test(bare))
    .map(({ line }) => line)
    .join("\n");
}

export function withSources({ text, citations }: Notes): string {
  const sources = citations.map(({ url, title }, index) => `[${index + 1}] ${title} ${url ?? ""}`);

  return [text, sources.join("\n")].join("\n\n");
}

function listing(files: Draft["files"], brief: Brief): string {
  if (files.length === 1 && !takesSeveralFiles(brief)) return files[0].content;

  return files.map(({ path, content }) => section("file", `Path: ${JSON.stringify(path)}\n\n${content}`)).join("\n");
}

export function list(name: string, items: readonly string[]): Part {
  return items.length > 0 && section(name, items.map((item) => `- ${item}`).join("\n"));
}

/** Text cannot close the section that it is in, and so cannot pose as another. */
export function section(name: string, text: string): string {
  return `<${name}>\n${text.replace(new RegExp(`</(?=${name}\\s*>)`, "gi"), "<\\/").trimEnd()}\n</${name}>`;
}
