import { z } from "zod";
import { takesSeveralFiles } from "../draft/paths.js";
import { Critique } from "../task/recording.js";
import { Finding, Score } from "../task/rubric.js";
import type { Brief } from "../task/task.js";
import type { Role } from "./history.js";

export const GeneratorReply = z.object({
  code: z.string().describe("The whole source file, without Markdown fences"),
  notes: z.string().describe("One or two sentences for the user on any assumption made"),
});

/** Where a draft is several files. */
export const FilesReply = z.object({
  files: z
    .array(z.object({ path: z.string(), content: z.string().describe("The whole file, without Markdown fences") }))
    .describe("Every file of the solution, also those that have not changed since the last attempt"),
  notes: GeneratorReply.shape.notes,
});

export const ProseReply = z.object({ answer: z.string().describe("The whole answer, and nothing about it") });

export const CriticReply = z.object({
  root_cause: Critique.shape.root_cause.describe("The one underlying mistake, in a sentence or two"),
  fix_plan: Critique.shape.fix_plan.describe("The smallest changes that remove it, in words"),
});

/** The findings come first, so that the score follows from them. A server that enforces lengths gives one for each. */
function judgeReply(criteria: number): z.ZodObject {
  const finding = z.object({
    criterion: Finding.shape.criterion.describe("The criterion, as the rubric words it"),
    finding: Finding.shape.finding.describe("What the draft does or lacks in this respect, in a sentence"),
    met: Finding.shape.met.describe("Whether the draft meets it"),
  });

  return z.object({
    findings: z.array(finding).length(criteria).describe("One for each criterion, in the rubric's order"),
    score: Score.describe("From 1, unusable, to 5, every criterion fully met"),
    is_acceptable: z.boolean().describe("Whether the draft can be used as it is"),
    feedback: z.string().describe("What the next draft must change, as specific instructions"),
  });
}

/** Research has none, since a reply with citations cannot have a format. */
export function replySchemaFor(role: Role, brief: Brief): z.ZodObject | undefined {
  if (role === "research") return undefined;
  if (role === "critique") return CriticReply;
  if (role === "judge") return judgeReply(brief.rubric?.criteria.length ?? 0);
  if (brief.kind === "prose") return ProseReply;

  return takesSeveralFiles(brief) ? FilesReply : GeneratorReply;
}

/** What is asked for in place of a schema. */
export function bareReplyFor({ kind }: Brief): string {
  return kind === "prose" ? "Reply with the answer alone." : "Reply with the whole file in one Markdown code block.";
}
