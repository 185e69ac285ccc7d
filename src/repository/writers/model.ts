import { attemptsOf } from "../../loop/attempts.js";
import type { Entry } from "../../loop/history.js";
import { CriticReply } from "../../loop/replies.js";
import { choiceFor, isServed, servedModels, type Settings, type ToolDefinition } from "../../loop/settings.js";
import type { ModelStep } from "../../loop/step.js";
import { SYSTEM_PROMPTS } from "../../loop/system-prompts.js";
import { definitionOf, refusalOf } from "../../loop/tools.js";
import type { Form } from "../../model/ask.js";
import { callTool, type Tool } from "../../model/functions.js";
import type { Model } from "../../model/model.js";
import { openProviders } from "../../model/providers/providers.js";
import { readReply, substanceOf, unusable } from "../../model/reading.js";
import { replay } from "../../model/replay.js";
import type { SampleState } from "../../queue/dispatch.js";
import { historyOf } from "../../record/samples.js";
import type { Context } from "../../run/context.js";
import type { Recording } from "../../task/recording.js";
import { briefOf } from "../../task/task.js";
import { callModel, type StepHandler } from "../../worker/step-handlers.js";
import { changesBetween, withChanges } from "../tree/tree.js";
import { draftOfTree, forbidden, type Workspace } from "../workspace.js";
import { edited, Edits, EditsReply, Objection } from "./edits.js";
import { criticPrompt, groundOf, treeOf, WRITER_PROMPT, writerPrompt } from "./prompts.js";
import { readingTools } from "./tools.js";

/** The built-in writer and its critic, who work on a copy in memory. A tree that is green needs no key. */
export function modelWriter(
  workspace: Workspace,
  settings: Settings,
  { onEvent }: Pick<Context, "onEvent">,
): StepHandler {
  let model: Promise<Model> | undefined;

  return async (step, state, signal) => {
    const { task, sample, entries } = state;
    if (step.type === "check") throw new TypeError("a check reached the model queue");

    if (step.type === "tool") {
      const ground = groundOf(attemptsOf(historyOf(sample, entries)), settings.strategy);
      const tools = readingTools(workspace, treeOf(workspace, ground));
      const called = tools.find(({ name }) => name === step.call.name);
      const entry =
        refusalOf(step, definitionsOf(tools)) ?? (called && (await callTool(called, step.call, task.id, signal)));

      return entry ? { entry } : { fatal: `There is no tool ${step.call.name}.` };
    }

    const choice = choiceFor(settings, step.type);
    const { recording } = sample;

    if (!choice || !isServed(choice)) {
      if (!recording) return { fatal: `There is nobody to ask for the step "${step.type}".` };
      return {
        entry: step.type === "generate" ? recorded(workspace, recording, step) : replay(recording, briefOf(task), step),
      };
    }

    model ??= openProviders(
      servedModels(settings).map(({ provider }) => provider),
      workspace.env,
      (message) => onEvent({ type: "notice", message }),
    );
    return callModel(await model, choice, step, state, signal, formFor(workspace, step, state));
  };
}

function formFor(workspace: Workspace, step: ModelStep, { task, settings: { strategy } }: SampleState): Form {
  if (step.type === "critique") {
    return {
      system: SYSTEM_PROMPTS.critique,
      prompt: criticPrompt(workspace, step),
      schema: CriticReply,
      tools: [],
      read: (text, isLoose) => readReply(step, briefOf(task), text, isLoose),
    };
  }

  return {
    system: WRITER_PROMPT,
    prompt: writerPrompt(workspace, step, strategy),
    schema: EditsReply,
    tools: definitionsOf(readingTools(workspace, workspace.base)),
    areToolsOptional: true,
    postscript:
      step.objection && `Your last reply changed nothing, since ${step.objection}. Give all of the edits again.`,
    read: (text, isLoose) => readEdits(workspace, step, strategy, substanceOf(text, isLoose).json),
  };
}

function definitionsOf(tools: readonly Tool[]): ToolDefinition[] {
  return tools.map(({ name, description, schema }) => definitionOf(name, description, schema));
}

function readEdits(
  workspace: Workspace,
  { attempts, stall }: ModelStep,
  strategy: Settings["strategy"],
  json: unknown,
): Entry {
  const { data } = Edits.safeParse(json);
  if (!data) return unusable("generate", "the reply was not the JSON that was asked for");

  const ground = groundOf(attempts, strategy);
  const start = treeOf(workspace, ground);

  try {
    const tree = edited(workspace, start, data);

    // Its changes to protected files have been dropped, and that may be all that was needed.
    const hasChangedProtected = forbidden(workspace, ground?.draft ?? {}).length > 0;
    if (changesBetween(start, tree).length === 0 && !hasChangedProtected)
      throw new Objection("the reply held no change");

    return { type: "draft", draft: draftOfTree(workspace, tree), notes: data.notes, stall };
  } catch (error) {
    if (!(error instanceof Objection)) throw error;
    return unusable("generate", workspace.withoutSecrets(error.message));
  }
}

/** Each recorded draft is laid over the tree as it first stood. Attempt 1 was nobody's. */
function recorded(workspace: Workspace, { drafts, changes }: Recording, { attempts }: ModelStep): Entry {
  const [written, changed] = [drafts[attempts.length - 1], changes?.[attempts.length - 1]];
  const declined = (message: string): Entry => ({ type: "declined", step: "generate", message });

  if (changed) return { type: "draft", draft: draftOfTree(workspace, withChanges(workspace.base, changed)), notes: "" };
  if (typeof written !== "object") return declined("the recording has no more drafts");

  try {
    const files = Object.entries(written).map(([path, content]) => ({ path, content }));
    const tree = edited(workspace, workspace.base, { files, edits: [], delete: [] });

    return { type: "draft", draft: draftOfTree(workspace, tree), notes: "" };
  } catch (error) {
    if (!(error instanceof Objection)) throw error;
    return declined(`the recording's draft cannot be used, since ${error.message}`);
  }
}
