import { join } from "node:path";
import { describeExit } from "../../check/feedback.js";
import type { Environment } from "../../host/environment.js";
import { section } from "../../loop/prompts.js";
import { showSeconds } from "../../record/wording.js";
import type { StepHandler } from "../../worker/step-handlers.js";
import { runOnHost, type HostCommand } from "./process.js";
import { draftOnDisk, permitted, type Workspace } from "../../repository/workspace.js";
import { taskOf } from "../../writer/prompts.js";

export interface Agent {
  command: string;
  env: Environment;
  seconds: number;
  onOutput: HostCommand["onOutput"];
}

/** Runs the user's agent in the real tree once an attempt. Nothing of ours or of the tests' enters its command line. */
export function agentWriter(workspace: Workspace, { command, env, seconds, onOutput }: Agent): StepHandler {
  return async (step, { task, settings }, signal) => {
    if (step.type !== "generate") throw new TypeError(`an agent was asked to ${step.type}`);

    const last = step.attempts.at(-1);
    const stdin = [
      taskOf(task, workspace),
      `Attempt ${step.attempts.length} of ${settings.max_attempts} failed. Edit the files in this folder, and then exit.`,
      `${section("check_output", last?.tests?.feedback ?? "")}\n`,
    ].join("\n\n");

    const cwd = join(workspace.root, workspace.folder);
    const exit = await runOnHost({ argv: ["sh", "-c", command], cwd, env, stdin, seconds, onOutput }, signal);
    signal.throwIfAborted();

    const draft = await draftOnDisk(workspace, env);
    const isUnchanged =
      last !== undefined &&
      JSON.stringify(permitted(workspace, draft)) === JSON.stringify(permitted(workspace, last.draft));
    const late = `was stopped after ${showSeconds(seconds)}`;

    if (isUnchanged && (exit.code === 126 || exit.code === 127)) {
      return { fatal: `--agent: its command cannot start (exit status ${exit.code}). Check its name, and PATH.` };
    }

    if (isUnchanged && exit.isLate) {
      return { entry: { type: "declined", step: "generate", message: `the agent changed nothing, and ${late}` } };
    }

    if (isUnchanged && exit.code !== 0) {
      return { fatal: `--agent: it ended ${describeExit(exit)} and changed nothing. Its own output may say why.` };
    }

    const notes = exit.isLate ? `The agent ${late}.` : exit.code === 0 ? "" : `The agent ended ${describeExit(exit)}.`;
    return { entry: { type: "draft", draft, notes } };
  };
}
