import type { Entry, Role } from "../loop/history.js";
import type { ModelStep } from "../loop/loop.js";
import {
  CriticReply,
  failedAttempts,
  FilesReply,
  GeneratorReply,
  promptFor,
  replySchemaFor,
  SYSTEM_PROMPTS,
} from "../loop/prompts.js";
import type { ModelChoice } from "../loop/settings.js";
import { draftOf, draftOfFiles } from "../task/draft.js";
import { takesSeveralFiles } from "../task/paths.js";
import type { Brief } from "../task/task.js";
import { jsonIn } from "../task/text.js";
import type { Model, ModelAnswer, ModelReply } from "./model.js";

export interface Question {
  brief: Brief;
  step: ModelStep;
  choice: ModelChoice;

  /** The room that the user set, which the step may have enlarged. */
  maxTokens: number;
}

/** `fatal` is a reason to stop the run. */
export type Answered = { reply: ModelReply } & ({ entry: Entry } | { fatal: string });

/** Puts one step to a model, and turns whatever comes back into an entry of the sample's history. */
export async function ask(model: Model, question: Question, signal?: AbortSignal): Promise<Answered> {
  const { brief, step, choice } = question;

  const reply = await model(
    {
      model: choice.name,
      effort: choice.effort,
      maxTokens: step.maxTokens,
      system: SYSTEM_PROMPTS[step.type],
      prompt: promptFor(step.type, brief, failedAttempts(step.attempts), step.hints),
      schema: replySchemaFor(step.type, brief),
      paused: step.paused,
    },
    signal,
  );

  return { reply, ...interpret(reply.answer, question) };
}

function interpret(answer: ModelAnswer, { brief, step, maxTokens }: Question): { entry: Entry } | { fatal: string } {
  const role = step.type;

  switch (answer.type) {
    case "text":
      return { entry: parse(answer.text, role, brief) };
    case "paused":
      return { entry: { type: "paused", step: role, content: answer.content } };
    case "unusable":
      return { entry: { type: "unusable", step: role, cut_off: answer.cutOff, message: answer.message } };
    case "refused": {
      const message = answer.message ? `the model refused: ${answer.message}` : "the model refused";
      return { entry: { type: "declined", step: role, message } };
    }
    case "fault":
      return { entry: { type: "fault", step: role, message: answer.message, retry_after: answer.retryAfter } };

    // Asking for more room than the model has was our idea, and must not stop the run.
    case "rejected":
      if (step.maxTokens > maxTokens) {
        const message = `the reply was cut off, and there is no more room: ${answer.message}`;
        return { entry: { type: "declined", step: role, message } };
      }
      return { fatal: answer.message };

    default:
      return { fatal: answer.message };
  }
}

function parse(text: string, role: Role, brief: Brief): Entry {
  const unusable = (message: string): Entry => ({ type: "unusable", step: role, cut_off: false, message });

  const json = jsonIn(text);
  if (json === undefined) return unusable("the reply was not JSON");

  if (role === "critique") {
    const { data } = CriticReply.safeParse(json);
    return data?.root_cause.trim() ? { type: "critique", critique: data } : unusable("the reply named no root cause");
  }

  const several = takesSeveralFiles(brief) ? FilesReply.safeParse(json).data : undefined;
  if (several?.files.some(({ content }) => content.trim())) {
    return { type: "draft", draft: draftOfFiles(brief, several.files), notes: several.notes };
  }

  const { data } = GeneratorReply.safeParse(json);
  if (!data?.code.trim()) return unusable("the reply held no code");

  return { type: "draft", draft: draftOf(brief, data.code), notes: data.notes };
}
