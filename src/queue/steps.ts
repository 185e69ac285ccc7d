import { checkDraft } from "../check/check.js";
import type { Entry } from "../loop/history.js";
import type { Step } from "../loop/loop.js";
import { ask } from "../model/ask.js";
import type { Model } from "../model/model.js";
import { costOf } from "../model/prices.js";
import { replay } from "../model/replay.js";
import type { Call } from "../record/events.js";
import { SandboxFault, type Sandbox } from "../sandbox/sandbox.js";
import { TillgreenError } from "../task/errors.js";
import { imageOf, specOf } from "../task/image-spec.js";
import { briefOf } from "../task/task.js";
import type { Situation } from "./dispatch.js";

/** An entry for the sample's history, or a reason to stop the run. A call is recorded with either. */
export type Performed = ({ entry: Entry } | { fatal: string }) & { call?: Call };

/** Does one step. What it returns after the signal is aborted is dropped if it is a fault. */
export type Performer = (step: Step, situation: Situation, signal: AbortSignal) => Promise<Performed>;

/** `model` may be missing where every run is a replay. */
export function modelPerformer(model: Model | undefined): Performer {
  return async (step, { task, sample, settings }, signal) => {
    if (step.type === "check") throw new TypeError("a check reached the model queue");
    if (sample.recording) return { entry: replay(sample.recording, briefOf(task), step) };

    const choice = settings.models?.[step.type];
    if (!model || !choice) return { fatal: "This worker has no model to ask." };

    const question = { brief: briefOf(task), step, choice, maxTokens: settings.max_tokens };
    const { reply, ...result } = await ask(model, question, signal);
    const { usage, request, response } = reply;

    if ("fatal" in result && reply.answer.type === "rejected")
      result.fatal += ` The task was ${JSON.stringify(task.id)}.`;

    return { ...result, call: { model: choice.name, usage, cost_usd: costOf(choice.name, usage), request, response } };
  };
}

export function checkPerformer(sandbox: Sandbox, images: Record<string, string>): Performer {
  return async (step, { task }, signal) => {
    const suite = step.type === "check" && task[step.suite];
    if (!suite) throw new TypeError("a step with nothing to check reached the check queue");

    const { draft, vanishedBefore } = step;
    const image = imageOf(specOf(task), images);

    try {
      const result = await checkDraft(sandbox, { task, suite, draft, image, vanishedBefore }, signal);
      return { entry: { type: "check", suite: step.suite, result, image } };
    } catch (error) {
      if (error instanceof TillgreenError) return { fatal: error.message };
      if (!(error instanceof SandboxFault)) throw error;

      return { entry: { type: "fault", step: "check", message: error.message, vanished: error.vanished } };
    }
  };
}
