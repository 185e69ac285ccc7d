import { inline } from "../record/wording.js";
import { init } from "../setup/init.js";
import { command, say } from "./terminal.js";

export async function initCommand(dir: string | undefined): Promise<void> {
  const { task, recording } = await init(dir);

  say(`Wrote the task ${inline(task)}, and scripted answers to it in ${inline(recording)}.\n`);
  say(`Try it with no model:  ${command("run", task, "--replay", recording)}`);
  say(`With a real one:       ANTHROPIC_API_KEY=... ${command("run", task)}`);
  say(`Then look through it:  ${command("serve")}`);
}
