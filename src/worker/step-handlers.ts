import { sanitized } from "../draft/sanitize.js";
import { TillgreenError } from "../errors.js";
import { type Attempt, attemptsOf } from "../loop/attempts.js";
import { exhaustedBudget } from "../loop/budget.js";
import type { Entry } from "../loop/history.js";
import { choiceFor, isServed, labelOf, type ModelChoice } from "../loop/settings.js";
import type { ModelStep, Step, ToolStep } from "../loop/step.js";
import { refusalOf, toolsFor } from "../loop/tools.js";
import { ask, type Form } from "../model/ask.js";
import { callTool, type Functions, score } from "../model/functions.js";
import type { Model } from "../model/model.js";
import { costOf } from "../model/prices.js";
import { replay } from "../model/replay.js";
import type { SampleState } from "../queue/dispatch.js";
import type { Call } from "../record/events.js";
import { historyOf } from "../record/samples.js";
import type { Workspace } from "../repository/workspace.js";
import { SandboxFault, TaskUnusable } from "../sandbox/sandbox.js";
import { briefOf } from "../task/task.js";
import { recordedDraft, Writer } from "../writer/writer.js";

/**
 * An entry for the sample's history, a reason to stop the run at once, or a reason to stop it once the other samples
 * have done what they can. A call is recorded with any of them.
 */
export type StepResult = ({ entry: Entry } | { fatal: string } | { parked: string }) & { call?: Call };

/** Does one step. What it returns after the signal is aborted is dropped if it is a fault. */
export type StepHandler = (step: Step, state: SampleState, signal: AbortSignal) => Promise<StepResult>;

/** The same for a step on the model queue. `workspace` loads the task's repository, and throws as a sandbox does. */
export type ModelHandler = (
  step: Step,
  state: SampleState,
  signal: AbortSignal,
  workspace: () => Promise<Workspace>,
) => Promise<StepResult>;

export function modelHandler(model: Model, functions: Functions): ModelHandler {
  return async (step, state, signal, workspace) => {
    if (step.type === "check") throw new TypeError("a check reached the model queue");
    if (step.type === "tool") return useTool(step, state, { ...functions, workspace }, signal);

    const result = await answer(step, state, { model, ...functions, workspace }, signal);

    if ("entry" in result && result.entry.type === "draft") {
      result.entry.stall = step.stall;
      if (state.settings.sanitize) result.entry.draft = sanitized(state.task, result.entry.draft);
    }

    return result;
  };
}

type Resources = Functions & { workspace: () => Promise<Workspace> };

async function answer(
  step: ModelStep,
  state: SampleState,
  { model, scorer, workspace }: Resources & { model: Model },
  signal: AbortSignal,
): Promise<StepResult> {
  const { task, sample, settings } = state;
  const choice = choiceFor(settings, step.type);
  const draft = step.attempts.at(-1)?.draft;

  if (choice && isServed(choice)) {
    const form = task.repository && new Writer(task, settings, await workspace()).formFor(step);

    return callModel(model, choice, step, state, signal, form);
  }

  if (choice?.provider === "replay" && sample.recording) {
    // A sample that came with a draft has none for that in its recording.
    const number = step.attempts.length - Number(sample.draft !== undefined);
    const isMissed = sample.recording.missed && step.attempts.length === 0 && !step.isRetry;

    return task.repository && step.type === "generate" && !isMissed
      ? { entry: await recordedDraft(task, sample.recording, number, workspace) }
      : { entry: replay(sample.recording, briefOf(task), step) };
  }

  if (choice?.provider === "function" && scorer && draft) return { entry: await score(scorer, task, draft, signal) };

  return { fatal: `This worker has nobody to ask for the step "${step.type}".` };
}

async function callModel(
  model: Model,
  choice: ModelChoice,
  step: ModelStep,
  { run, task, sample, settings, spent }: SampleState,
  signal: AbortSignal,
  form?: Form,
): Promise<StepResult> {
  const exhausted = exhaustedBudget(settings, spent);
  if (exhausted !== undefined) return { parked: exhausted };

  const question = {
    brief: briefOf(task),
    step,
    choice,
    settings,
    form,
    sample: `${run}/${sample.index}`,
    number: sample.sample,
  };
  const { reply, ...result } = await ask(model, question, signal);
  const { usage, isEstimate, fallbacks, request, response } = reply;

  if ("fatal" in result && reply.answer.type === "rejected")
    result.fatal += ` The task was ${JSON.stringify(task.id)}.`;

  const cost_usd = await costOf(choice, usage);
  return {
    ...result,
    call: {
      role: step.type,
      model: labelOf(choice),
      usage,
      estimated: isEstimate,
      cost_usd,
      request,
      response,
      ...(fallbacks.length > 0 && { fallbacks }),
    },
  };
}

async function useTool(
  step: ToolStep,
  state: SampleState,
  { tools = [], workspace }: Resources,
  signal: AbortSignal,
): Promise<StepResult> {
  const { task, settings } = state;
  const writer = task.repository && new Writer(task, settings, await workspace());

  const refusal = refusalOf(step, writer?.offeredTo(step.role) ?? toolsFor(briefOf(task), settings));
  if (refusal) return { entry: refusal };

  const called = [...(writer?.toolsFor(step.role, attemptsIn(state)) ?? []), ...tools].find(
    ({ name }) => name === step.call.name,
  );
  if (!called) return { fatal: `This worker does not have the tool ${step.call.name}.` };

  return { entry: await callTool(called, step.call, task.id, signal) };
}

export function attemptsIn({ sample, entries }: SampleState): Attempt[] {
  return attemptsOf(historyOf(sample, entries));
}

export function catchingFaults(handle: StepHandler): StepHandler {
  return (step, state, signal) => handle(step, state, signal).catch((error: unknown) => toFault(error, step.type));
}

/** Turns what a sandbox throws into a fault, or into a reason to stop. Anything else is thrown again. */
export function toFault(error: unknown, step: Step["type"]): { entry: Entry } | { fatal: string } {
  if (error instanceof TillgreenError) return { fatal: error.message };
  if (!(error instanceof SandboxFault)) throw error;

  const { message, vanished } = error;

  return {
    entry: { type: "fault", step, message, vanished, ...(error instanceof TaskUnusable && { is_final: true }) },
  };
}
