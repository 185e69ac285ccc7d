import { z } from "zod";
import { type Draft, draftOfFiles, mainCode } from "../draft/draft.js";
import { takesSeveralFiles } from "../draft/paths.js";
import { holdsCode } from "../draft/reply/read.js";
import { textAfterThoughts } from "../draft/reply/thoughts.js";
import { jsonIn } from "../input/text.js";
import type { Entry, Role } from "../loop/history.js";
import { CriticReply, FilesReply, GeneratorReply, ProseReply } from "../loop/replies.js";
import type { ModelStep } from "../loop/step.js";
import { Finding, Score, WrittenJudgement } from "../task/rubric.js";
import { type Brief, draftOf } from "../task/task.js";
import { endsTooSoon, jsonAmid, startsAsJson, withLineBreaks } from "./json-reply.js";

// A malformed field that decides nothing gets a default, so that the reply need not be paid for again.
const NOTES = { notes: GeneratorReply.shape.notes.catch("") };
const Code = GeneratorReply.extend(NOTES);
const Files = FilesReply.extend(NOTES);
const LenientCritique = CriticReply.extend({ fix_plan: CriticReply.shape.fix_plan.catch([]) });
const LenientJudgement = WrittenJudgement.extend({
  score: z.preprocess((score) => (typeof score === "string" && /^\d$/.test(score) ? Number(score) : score), Score),
  findings: z
    .array(z.unknown())
    .transform((all) => all.flatMap((finding) => Finding.safeParse(finding).data ?? []))
    .catch([]),
});

type Asked = Pick<ModelStep, "type" | "attempts" | "isBare">;

interface Substance {
  text: string;
  json: unknown;
}

/** The entry that a model's final text comes to. A loose text may have more around its JSON, or be a bare draft. */
export function readReply(step: Asked, brief: Brief, written: string, isLoose: boolean): Entry {
  const { text, json } = substanceOf(written, isLoose, step.isBare);

  if (step.type === "generate" && isLoose && !takesSeveralFiles(brief))
    return looseDraftIn(written, { text, json }, brief, step.isBare);
  if (json === undefined) return unusable(step.type, "the reply was not JSON");

  if (step.type === "judge") return judgementIn(json, step);
  return step.type === "critique" ? critiqueIn(json) : draftIn(json, brief);
}

/** A reply without its thoughts, and the JSON in it if there is any. */
export function substanceOf(written: string, isLoose: boolean, isBare = false): Substance {
  const isWhole = !isLoose || jsonIn(written) !== undefined;
  const text = isWhole ? written : textAfterThoughts(written).text.trim();

  return { text, json: jsonIn(text) ?? (isWhole || isBare ? undefined : jsonAmid(text)) };
}

function judgementIn(json: unknown, { attempts }: Asked): Entry {
  const { data, error } = LenientJudgement.safeParse(json);
  if (!data) return unusable("judge", `the reply had no valid ${String(error.issues[0]?.path[0] ?? "judgement")}`);

  const squeezed = (text: string): string => text.replace(/\s/g, "");
  const isEcho = attempts
    .at(-1)
    ?.draft.files.some(({ content }) => squeezed(content).includes(squeezed(JSON.stringify(json))));

  return isEcho ? unusable("judge", "the reply only quoted the draft") : { type: "judgement", judgement: data };
}

function critiqueIn(json: unknown): Entry {
  const { data } = LenientCritique.safeParse(json);

  return data?.root_cause.trim()
    ? { type: "critique", critique: data }
    : unusable("critique", "the reply named no root cause");
}

function draftIn(json: unknown, brief: Brief, repair = (code: string): string => code): Entry {
  if (brief.kind === "prose") {
    const { data } = ProseReply.safeParse(json);
    return entryOf(draftOf(brief, data?.answer ?? ""), "", brief);
  }

  const several = takesSeveralFiles(brief) ? Files.safeParse(json).data : undefined;
  if (several?.files.some(({ content }) => content.trim())) {
    return { type: "draft", draft: draftOfFiles(brief, several.files), notes: several.notes };
  }

  const { data } = Code.safeParse(json);
  return entryOf(draftOf(brief, repair(data?.code ?? "")), data?.notes ?? "", brief);
}

function entryOf(draft: Draft, notes: string, { kind }: Brief): Entry {
  if (mainCode(draft).trim() !== "") return { type: "draft", draft, notes };

  return draft.extraction?.includes("unfinished_thoughts")
    ? unusable("generate", "the reply's thoughts never ended")
    : unusable("generate", `the reply held no ${kind === "prose" ? "answer" : "code"}`);
}

/** A model that tried to put its draft into JSON and failed is asked for the next one bare. */
function looseDraftIn(written: string, { text, json }: Substance, brief: Brief, isBare: boolean): Entry {
  if (endsTooSoon(json)) return unusable("generate", "the draft's JSON string ended too soon", true);

  const entry = draftIn(json, brief, withLineBreaks);
  if (entry.type === "draft" || (brief.kind !== "prose" && Code.safeParse(json).success)) return entry;

  // Only an answer that was asked for bare can itself be JSON.
  if (startsAsJson(text) && !(isBare && brief.kind === "prose")) {
    const wanted = isBare ? "the bare draft" : "the JSON";
    return unusable("generate", `the reply was not ${wanted} that was asked for`, true);
  }

  const draft = draftOf(brief, brief.kind === "prose" ? written.trim() : written);
  const isTalk =
    brief.kind !== "prose" &&
    !draft.unwrapped &&
    !draft.extraction?.includes("no_code") &&
    !holdsCode(brief.language, mainCode(draft));

  return isTalk ? entry : entryOf(draft, "", brief);
}

export function unusable(step: Role, message: string, misquoted?: true): Entry {
  return { type: "unusable", step, cut_off: false, message, misquoted };
}
