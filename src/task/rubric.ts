import { z } from "zod";
import { fields, words } from "../input/fields.js";
import { wholeNumber } from "../input/quantity.js";

export const USUAL_MIN_SCORE = 4;

/** What a judge holds a draft to. It has no criteria where a scorer function stands in for the judge. */
export const Rubric = z.object({ criteria: z.array(z.string()), min_score: z.number() });
export type Rubric = z.infer<typeof Rubric>;

export const Score = z.literal([1, 2, 3, 4, 5]);

export const Finding = z.object({ criterion: z.string(), finding: z.string(), met: z.boolean() });
export type Finding = z.infer<typeof Finding>;

export const Judgement = z.object({
  findings: z.array(Finding),
  score: z.number(),
  is_acceptable: z.boolean(),
  feedback: z.string(),
});
export type Judgement = z.infer<typeof Judgement>;

/** A judgement as a model or a recording gives it. Nothing that decides has a default. */
export const WrittenJudgement = Judgement.extend({ findings: Judgement.shape.findings.default([]), score: Score });

export const minScore = wholeNumber(1, 5);

export const writtenCriteria = z.preprocess(
  (given) => (typeof given === "string" ? [given] : given),
  z
    .array(
      z
        .string({
          error: ({ input }) =>
            typeof input === "object" ? "must be text. Put quotes around one with a colon" : undefined,
        })
        .pipe(words),
    )
    .min(1, "is empty. List what a good answer must do"),
);

export const writtenRubric = fields(
  { criteria: writtenCriteria, min_score: minScore.default(USUAL_MIN_SCORE) },
  "must be a mapping, such as { criteria: [It is accurate], min_score: 4 }",
);

export function accepts({ min_score }: Rubric, { is_acceptable, score }: Judgement): boolean {
  return is_acceptable && score >= min_score;
}
