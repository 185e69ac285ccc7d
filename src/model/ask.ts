import type { Entry } from "../loop/history.js";
import { promptFor, seenAt } from "../loop/prompts.js";
import { bareReplyFor, replySchemaFor } from "../loop/replies.js";
import { MOST_RATE_LIMITS } from "../loop/retries.js";
import type { ServedModel, Settings } from "../loop/settings.js";
import type { ModelStep } from "../loop/step.js";
import { systemPromptFor } from "../loop/system-prompts.js";
import { toolsFor } from "../loop/tools.js";
import type { Brief } from "../task/task.js";
import type { Model, ModelAnswer, ModelReply } from "./model.js";
import { readReply } from "./reading.js";

export interface Question {
  brief: Brief;
  step: ModelStep;
  choice: ServedModel;
  settings: Pick<Settings, "max_tokens" | "strategy" | "tools">;
}

/** `fatal` is a reason to stop the run. */
export type Answered = { reply: ModelReply } & ({ entry: Entry } | { fatal: string });

/** Puts one step to a model, and turns whatever comes back into an entry of the sample's history. */
export async function ask(model: Model, question: Question, signal?: AbortSignal): Promise<Answered> {
  const { brief, step, choice, settings } = question;
  const role = step.type;

  const reply = await model(
    {
      model: choice,
      maxTokens: step.maxTokens,
      system: systemPromptFor(role, brief),
      prompt:
        promptFor(role, brief, seenAt(step, settings.strategy)) + (step.isBare ? `\n\n${bareReplyFor(brief)}` : ""),
      schema: step.isBare ? undefined : replySchemaFor(role, brief),
      research: role === "research" ? brief.research : undefined,
      tools: role === "generate" ? toolsFor(brief, settings) : [],
      mustAnswer: step.mustAnswer,
      turns: step.turns,
    },
    signal,
  );

  return { reply, ...interpret(reply.answer, question) };
}

function interpret(answer: ModelAnswer, { brief, step, settings }: Question): { entry: Entry } | { fatal: string } {
  const role = step.type;

  switch (answer.type) {
    case "text":
      return { entry: readReply(step, brief, answer.text, answer.isLoose ?? step.isBare) };
    case "notes":
      return { entry: { type: "research", notes: answer.notes } };
    case "paused":
    case "tool_use":
      return { entry: { ...answer, step: role } };
    case "unusable":
      return { entry: { type: "unusable", step: role, cut_off: answer.cutOff, message: answer.message } };
    case "refused": {
      const message = answer.message ? `the model refused: ${answer.message}` : "the model refused";
      return { entry: { type: "declined", step: role, message } };
    }

    case "fault": {
      const { message, cause, retryAfter } = answer;

      return cause === "rate_limit" && step.rateLimits >= MOST_RATE_LIMITS
        ? { fatal: `After ${step.rateLimits} waits ${message}. Resume it later, or with a lower --model-concurrency.` }
        : { entry: { type: "fault", step: role, message, cause, retry_after: retryAfter } };
    }

    // Asking for more room than the model has was our idea, and must not stop the run.
    case "rejected":
      if (step.maxTokens > settings.max_tokens) {
        const message = `the reply was cut off, and there is no more room: ${answer.message}`;
        return { entry: { type: "declined", step: role, message } };
      }
      return { fatal: answer.message };

    default:
      return { fatal: answer.message };
  }
}
