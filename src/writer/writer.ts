import { isPatch } from "../draft/draft.js";
import type { Entry } from "../loop/history.js";
import { CriticReply } from "../loop/replies.js";
import type { Settings, ToolDefinition } from "../loop/settings.js";
import type { ModelStep, ToolStep } from "../loop/step.js";
import { systemPromptFor } from "../loop/system-prompts.js";
import { definitionOf } from "../loop/tools.js";
import type { Attempt } from "../loop/attempts.js";
import type { Form } from "../model/ask.js";
import type { Tool } from "../model/functions.js";
import { readReply, substanceOf, unusable } from "../model/reading.js";
import { changesBetween, type Tree, withChanges } from "../repository/tree/tree.js";
import { draftOfTree, forbidden, type Workspace } from "../repository/workspace.js";
import type { Recording } from "../task/recording.js";
import { type Brief, briefOf, draftOf, type Task } from "../task/task.js";
import { edited, Edits, EditsReply, Objection } from "./edits.js";
import { type WriterInput, criticPrompt, baseAttemptOf, treeOf, WRITER_PROMPT, writerPrompt } from "./prompts.js";
import { readingTools, RUN_COMMAND_TOOL } from "./tools.js";

export const USUAL_CONTEXT = 64 * 1024;

/** The built-in writer of a repository and its critic, who work on a copy in memory. */
export class Writer {
  private readonly input: WriterInput;
  private readonly brief: Brief;

  constructor(
    task: Task,
    private readonly settings: Settings,
    readonly workspace: Workspace,
  ) {
    const { strategy, fix } = settings;
    const { prompt, writes, rubric } = task;

    this.brief = briefOf(task);
    this.input = {
      workspace,
      task: { prompt, writes, rubric },
      strategy,
      budget: fix?.context_size ?? USUAL_CONTEXT,
      isRepair: fix !== undefined,
    };
  }

  /** What a role's tools look at: the tree that the next draft builds on, or for the critic, the one that failed. */
  treeFor(role: ToolStep["role"], attempts: readonly Attempt[]): Tree {
    return treeOf(this.workspace, role === "generate" ? baseAttemptOf(attempts, this.input) : attempts.at(-1));
  }

  /** Those that are answered without a sandbox. */
  toolsFor(role: ToolStep["role"], attempts: readonly Attempt[]): Tool[] {
    return readingTools(this.workspace, this.treeFor(role, attempts));
  }

  offeredTo(role: ToolStep["role"]): ToolDefinition[] {
    const { fix, tools = [] } = this.settings;
    const reading = readingTools(this.workspace, this.workspace.base).map(({ name, description, schema }) =>
      definitionOf(name, description, schema),
    );

    return role === "generate" ? [...reading, ...(fix?.on_host ? [] : [RUN_COMMAND_TOOL]), ...tools] : reading;
  }

  /** Undefined for research and for the judge, who are asked as about any other task. */
  formFor(step: ModelStep): Form | undefined {
    const { input, brief } = this;
    const tools = { tools: this.offeredTo(step.type), areToolsOptional: true };

    if (step.type === "critique") {
      return {
        system: systemPromptFor("critique", brief),
        prompt: criticPrompt(input, step),
        schema: CriticReply,
        ...tools,
        read: (text, isLoose) => readReply(step, brief, text, isLoose),
      };
    }

    if (step.type !== "generate") return undefined;

    return {
      system: brief.system?.generator ?? WRITER_PROMPT,
      prompt: writerPrompt(input, step),
      schema: EditsReply,
      ...tools,
      postscript:
        step.objection && `Your last reply changed nothing, since ${step.objection}. Give all of the edits again.`,
      read: (text, isLoose) => this.readEdits(step, substanceOf(text, isLoose).json),
    };
  }

  private readEdits({ attempts, stall }: ModelStep, json: unknown): Entry {
    const { workspace } = this;
    const { data } = Edits.safeParse(json);
    if (!data) return unusable("generate", "the reply was not the JSON that was asked for");

    const baseAttempt = baseAttemptOf(attempts, this.input);
    const start = treeOf(workspace, baseAttempt);

    try {
      const tree = edited(workspace, start, data);

      // Its changes to protected files have been dropped, and that may be all that was needed.
      const hasChangedProtected = forbidden(workspace, baseAttempt?.draft ?? {}).length > 0;
      if (changesBetween(start, tree).length === 0 && !hasChangedProtected)
        throw new Objection("the reply held no change");

      return { type: "draft", draft: draftOfTree(workspace, tree), notes: data.notes, stall };
    } catch (error) {
      if (!(error instanceof Objection)) throw error;
      return unusable("generate", workspace.withoutSecrets(error.message));
    }
  }
}

/** A recording's draft of that number, from 0. Each is a change to the tree as it first stood. */
export async function recordedDraft(
  task: Task,
  { drafts, changes }: Recording,
  number: number,
  load: () => Promise<Workspace>,
): Promise<Entry> {
  const [written, changed] = [drafts[number], changes?.[number]];
  const declined = (message: string): Entry => ({ type: "declined", step: "generate", message });
  if (written === undefined) return declined("the recording has no more drafts");

  const given = draftOf(task, written);
  if (!changed && isPatch(given)) return { type: "draft", draft: given, notes: "" };

  const workspace = await load();

  try {
    const { base } = workspace;
    const tree = changed
      ? withChanges(base, changed)
      : edited(workspace, base, { files: given.files, edits: [], delete: [] });

    return { type: "draft", draft: draftOfTree(workspace, tree), notes: "" };
  } catch (error) {
    if (!(error instanceof Objection)) throw error;
    return declined(`the recording's draft cannot be used, since ${error.message}`);
  }
}
