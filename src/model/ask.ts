import type { Entry } from "../loop/history.js";
import { promptFor, seenAt } from "../loop/prompts.js";
import { bareReplyFor, replySchemaFor } from "../loop/replies.js";
import { holdsQueue, MOST_WAITS } from "../loop/retries.js";
import type { ModelChoice, Settings } from "../loop/settings.js";
import type { ModelStep } from "../loop/step.js";
import { systemPromptFor } from "../loop/system-prompts.js";
import { toolsFor } from "../loop/tools.js";
import type { Brief } from "../task/task.js";
import type { Model, ModelAnswer, ModelReply, ModelRequest } from "./model.js";
import { readReply } from "./reading.js";

export interface Question {
  brief: Brief;
  step: ModelStep;
  choice: ModelChoice;
  settings: Pick<Settings, "max_tokens" | "max_tokens_is_cap" | "strategy" | "tools">;

  sample?: string;

  /** The default is made from the brief. */
  form?: Form;
}

/** How a question is put, and how its final reply is read. */
export interface Form extends Pick<
  ModelRequest,
  "system" | "prompt" | "schema" | "research" | "tools" | "postscript" | "areToolsOptional"
> {
  read: (text: string, isLoose: boolean) => Entry;
}

/** `fatal` is a reason to stop the run. */
export type Answered = { reply: ModelReply } & ({ entry: Entry } | { fatal: string });

/** Puts one step to a model, and turns whatever comes back into an entry of the sample's history. */
export async function ask(model: Model, question: Question, signal?: AbortSignal): Promise<Answered> {
  const { step, choice, settings, sample } = question;
  const { maxTokens, mustAnswer, turns, without } = step;
  const room = settings.max_tokens_is_cap ? "chosen" : maxTokens > settings.max_tokens ? "raised" : "default";
  const { read, ...form } = question.form ?? usualForm(question);

  const reply = await model({ ...form, model: choice, maxTokens, room, mustAnswer, turns, without, sample }, signal);

  return { reply, ...interpret(reply.answer, question, read) };
}

function usualForm({ brief, step, settings }: Question): Form {
  const role = step.type;

  return {
    system: systemPromptFor(role, brief),
    prompt: promptFor(role, brief, seenAt(step, settings.strategy)) + (step.isBare ? `\n\n${bareReplyFor(brief)}` : ""),
    schema: step.isBare ? undefined : replySchemaFor(role, brief),
    research: role === "research" ? brief.research : undefined,
    tools: role === "generate" ? toolsFor(brief, settings) : [],
    read: (text, isLoose) => readReply(step, brief, text, isLoose),
  };
}

function interpret(answer: ModelAnswer, { step }: Question, read: Form["read"]): { entry: Entry } | { fatal: string } {
  const role = step.type;

  switch (answer.type) {
    case "text":
      return { entry: read(answer.text, answer.isLoose ?? step.isBare) };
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
      const { message, cause, retryAfter, without } = answer;
      const remedy =
        cause === "rate_limit" ? "later, or with a lower --model-concurrency" : "once the provider is back";

      return holdsQueue(answer) && step.waits >= MOST_WAITS
        ? { fatal: `After ${step.waits} waits ${message}. Resume it ${remedy}.` }
        : { entry: { type: "fault", step: role, message, cause, retry_after: retryAfter, without } };
    }

    case "no_room": {
      const message = `the reply was cut off, and there is no more room: ${answer.message}`;
      return { entry: { type: "declined", step: role, message } };
    }

    default:
      return { fatal: answer.message };
  }
}
