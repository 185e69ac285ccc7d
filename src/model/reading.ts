import { z } from "zod";
import type { Entry, Role } from "../loop/history.js";
import { CriticReply, FilesReply, GeneratorReply, ProseReply } from "../loop/replies.js";
import type { ModelStep } from "../loop/step.js";
import { draftOf, draftOfFiles } from "../task/draft.js";
import { takesSeveralFiles } from "../task/paths.js";
import { Finding, Score, WrittenJudgement } from "../task/rubric.js";
import type { Brief } from "../task/task.js";
import { jsonIn } from "../task/text.js";
import { bareDraftIn, endsTooSoon, jsonAmid, startsAsJson, withLineBreaks, withoutThoughts } from "./loose.js";

// What decides nothing is no reason to pay for a reply again.
const NOTES = { notes: GeneratorReply.shape.notes.catch("") };
const Code = GeneratorReply.extend(NOTES);
const Files = FilesReply.extend(NOTES);
const Diagnosis = CriticReply.extend({ fix_plan: CriticReply.shape.fix_plan.catch([]) });
const Ruling = WrittenJudgement.extend({
  score: z.preprocess((score) => (typeof score === "string" && /^\d$/.test(score) ? Number(score) : score), Score),
  findings: z
    .array(z.unknown())
    .transform((all) => all.flatMap((finding) => Finding.safeParse(finding).data ?? []))
    .catch([]),
});

type Asked = Pick<ModelStep, "type" | "attempts" | "isBare">;

/** The entry that a model's final text comes to. A loose text may have more around its JSON, or be a bare draft. */
export function readReply(step: Asked, brief: Brief, written: string, isLoose: boolean): Entry {
  const { text, json } = substanceOf(written, isLoose, step.isBare);

  if (step.type === "generate" && isLoose && !takesSeveralFiles(brief))
    return looseDraftIn(text, json, brief, step.isBare);
  if (json === undefined) return unusable(step.type, "the reply was not JSON");

  if (step.type === "judge") return judgementIn(json, step);
  return step.type === "critique" ? critiqueIn(json) : draftIn(json, brief);
}

/** A reply without its thoughts, and the JSON in it if there is any. */
export function substanceOf(written: string, isLoose: boolean, isBare = false): { text: string; json: unknown } {
  const isWhole = !isLoose || jsonIn(written) !== undefined;
  const text = isWhole ? written : withoutThoughts(written);

  return { text, json: jsonIn(text) ?? (isWhole || isBare ? undefined : jsonAmid(text)) };
}

function judgementIn(json: unknown, { attempts }: Asked): Entry {
  const { data, error } = Ruling.safeParse(json);
  if (!data) return unusable("judge", `the reply had no valid ${String(error.issues[0]?.path[0] ?? "judgement")}`);

  const squeezed = (text: string): string => text.replace(/\s/g, "");
  const isEcho = attempts
    .at(-1)
    ?.draft.files.some(({ content }) => squeezed(content).includes(squeezed(JSON.stringify(json))));

  return isEcho ? unusable("judge", "the reply only quoted the draft") : { type: "judgement", judgement: data };
}

function critiqueIn(json: unknown): Entry {
  const { data } = Diagnosis.safeParse(json);

  return data?.root_cause.trim()
    ? { type: "critique", critique: data }
    : unusable("critique", "the reply named no root cause");
}

function draftIn(json: unknown, brief: Brief, repair = (code: string): string => code): Entry {
  if (brief.kind === "prose") {
    const { data } = ProseReply.safeParse(json);
    if (!data?.answer.trim()) return unusable("generate", "the reply held no answer");

    return { type: "draft", draft: draftOf(brief, data.answer), notes: "" };
  }

  const several = takesSeveralFiles(brief) ? Files.safeParse(json).data : undefined;
  if (several?.files.some(({ content }) => content.trim())) {
    return { type: "draft", draft: draftOfFiles(brief, several.files), notes: several.notes };
  }

  const { data } = Code.safeParse(json);
  if (!data?.code.trim()) return unusable("generate", "the reply held no code");

  return { type: "draft", draft: draftOf(brief, repair(data.code)), notes: data.notes };
}

/** A model that tried to put its draft into JSON and failed is asked for the next one bare. */
function looseDraftIn(text: string, json: unknown, brief: Brief, isBare: boolean): Entry {
  if (endsTooSoon(json)) return unusable("generate", "the draft's JSON string ended too soon", true);

  const entry = draftIn(json, brief, withLineBreaks);
  if (entry.type === "draft") return entry;

  // Only an answer that was asked for bare can itself be JSON.
  if (startsAsJson(text) && !(isBare && brief.kind === "prose")) {
    const wanted = isBare ? "the bare draft" : "the JSON";
    return unusable("generate", `the reply was not ${wanted} that was asked for`, true);
  }

  const draft = bareDraftIn(text, brief);
  return draft ? { type: "draft", draft, notes: "" } : entry;
}

export function unusable(step: Role, message: string, misquoted?: true): Entry {
  return { type: "unusable", step, cut_off: false, message, misquoted };
}
