import type { Entry, Role } from "../loop/history.js";
import { CriticReply, FilesReply, GeneratorReply, ProseReply } from "../loop/replies.js";
import { draftOf, draftOfFiles } from "../task/draft.js";
import { takesSeveralFiles } from "../task/paths.js";
import { WrittenJudgement } from "../task/rubric.js";
import type { Brief } from "../task/task.js";
import { jsonIn } from "../task/text.js";
import { isMisquoted, jsonAmid, looseDraftIn, withLineBreaks, withoutThoughts } from "./loose.js";

// What is only for the user to read is no reason to pay for a reply again.
const NOTES = { notes: GeneratorReply.shape.notes.catch("") };
const Code = GeneratorReply.extend(NOTES);
const Files = FilesReply.extend(NOTES);
const Ruling = WrittenJudgement.extend({ findings: WrittenJudgement.shape.findings.catch([]) });
const Diagnosis = CriticReply.extend({ fix_plan: CriticReply.shape.fix_plan.catch([]) });

/** The entry that a model's final text comes to. A loose text may have more around its JSON, or be a bare draft. */
export function readReply(role: Role, brief: Brief, written: string, isLoose: boolean): Entry {
  const text = isLoose ? withoutThoughts(written) : written;
  const json = jsonIn(text) ?? (isLoose ? jsonAmid(text) : undefined);

  if (isLoose && role === "generate" && !takesSeveralFiles(brief) && isMisquoted(json)) {
    return {
      type: "unusable",
      step: role,
      cut_off: false,
      misquoted: true,
      message: "the draft's JSON string ended too soon",
    };
  }

  const entry = entryIn(json, role, brief, isLoose);
  if (typeof entry !== "string") return entry;

  const bare = isLoose && role === "generate" ? looseDraftIn(text, brief) : undefined;
  if (bare) return { type: "draft", draft: bare, notes: "" };

  return {
    type: "unusable",
    step: role,
    cut_off: false,
    message: json === undefined ? "the reply was not JSON" : entry,
  };
}

/** Or else what the reply lacks. */
function entryIn(json: unknown, role: Role, brief: Brief, isLoose: boolean): Entry | string {
  if (role === "judge") {
    const { data, error } = Ruling.safeParse(json);
    return data
      ? { type: "judgement", judgement: data }
      : `the reply had no valid ${String(error.issues[0]?.path[0] ?? "judgement")}`;
  }

  if (role === "critique") {
    const { data } = Diagnosis.safeParse(json);
    return data?.root_cause.trim() ? { type: "critique", critique: data } : "the reply named no root cause";
  }

  if (brief.kind === "prose") {
    const { data } = ProseReply.safeParse(json);
    return data?.answer.trim()
      ? { type: "draft", draft: draftOf(brief, data.answer), notes: "" }
      : "the reply held no answer";
  }

  const several = takesSeveralFiles(brief) ? Files.safeParse(json).data : undefined;
  if (several?.files.some(({ content }) => content.trim())) {
    return { type: "draft", draft: draftOfFiles(brief, several.files), notes: several.notes };
  }

  const { data } = Code.safeParse(json);
  if (!data?.code.trim()) return "the reply held no code";

  return { type: "draft", draft: draftOf(brief, isLoose ? withLineBreaks(data.code) : data.code), notes: data.notes };
}
