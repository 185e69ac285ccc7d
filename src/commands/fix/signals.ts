import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf, TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { showSeconds } from "../../record/wording.js";
import type { StepHandler } from "../../worker/step-handlers.js";
import { SIGNALS } from "../../repository/tree/listing.js";
import { draftOnDisk, type Workspace } from "../../repository/workspace.js";
import { taskOf } from "../../writer/prompts.js";

const [PENDING, APPLIED, DONE] = ["feedback.pending", "fix.applied", "feedback.done"];
const POLL_MS = 50;

/** The files in .claude/signals/ through which an agent that is already running is asked for a fix. */
export class Signals {
  private readonly folder: string;

  /** Clears the signals of an earlier run. */
  constructor(root: string) {
    this.folder = join(root, SIGNALS);
    this.change([DONE, PENDING, APPLIED]);
  }

  writer(
    workspace: Workspace,
    { env, seconds, notify }: { env: Environment; seconds: number; notify: (message: string) => void },
  ): StepHandler {
    return async (step, { task, settings }, signal) => {
      if (step.type !== "generate") throw new TypeError(`an agent was asked to ${step.type}`);

      // The agent's old reply is removed before the feedback is written, so that a quick new reply is never deleted.
      this.change([APPLIED], PENDING, {
        status: "fail",
        attempt: step.attempts.length,
        max_attempts: settings.max_attempts,
        test_command: workspace.command,
        error_output: step.attempts.at(-1)?.tests?.feedback ?? "",
        instruction: `${taskOf(task, workspace)}\nThe failure is in error_output. When you have finished, create ${SIGNALS}/${APPLIED}.`,
      });

      notify(`Wrote ${SIGNALS}/${PENDING}. Waiting up to ${showSeconds(seconds)} for ${APPLIED}.`);
      const deadline = performance.now() + seconds * 1000;

      while (!existsSync(join(this.folder, APPLIED))) {
        if (performance.now() > deadline) {
          const message = `no agent wrote ${SIGNALS}/${APPLIED} within ${showSeconds(seconds)} (--agent-timeout)`;
          return { entry: { type: "declined", step: "generate", message } };
        }

        await sleep(POLL_MS, undefined, { signal });
      }

      this.change([PENDING, APPLIED]);
      return { entry: { type: "draft", draft: await draftOnDisk(workspace, env), notes: "" } };
    };
  }

  /** The protocol has only these two endings, and an agent must not be left waiting after any other. */
  end(hasPassed: boolean, attempts: number): void {
    const done = hasPassed ? { status: "pass", attempt: attempts } : { status: "exhausted", attempts };

    this.change([PENDING, APPLIED], DONE, done);
  }

  /** Removes some signals, and then writes one so that no reader can see half of it. */
  private change(stale: readonly string[], name?: string, content?: object): void {
    try {
      mkdirSync(this.folder, { recursive: true });
      for (const old of stale) rmSync(join(this.folder, old), { force: true });
      if (name === undefined) return;

      const temporary = join(this.folder, `.${name}.${process.pid}`);
      writeFileSync(temporary, `${JSON.stringify(content)}\n`);
      renameSync(temporary, join(this.folder, name));
    } catch (error) {
      throw new TillgreenError(`--signals: ${this.folder} cannot be written (${messageOf(error)}). Put that right.`);
    }
  }
}
