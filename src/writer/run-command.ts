import { stripVTControlCharacters } from "node:util";
import { describeExit, describeLimit, readable } from "../check/feedback.js";
import { endsOf } from "../check/repository/excerpt.js";
import { inContainer } from "../check/repository/in-container.js";
import type { Entry } from "../loop/history.js";
import type { ToolStep } from "../loop/step.js";
import { invalidInput, toolError, toolResult } from "../loop/tools.js";
import { isSecret } from "../repository/tree/secrets.js";
import type { Tree } from "../repository/tree/tree.js";
import { draftOfTree, permitted, type Workspace } from "../repository/workspace.js";
import { type ContainerSpec, type Sandbox, SandboxFault } from "../sandbox/sandbox.js";
import { edited, Objection } from "./edits.js";
import { RunCommandInput } from "./tools.js";

const LONGEST_OUTPUT = 10_000;

/**
 * Answers a call of run_command on the writer's tree. It is given no suite, so it has no hidden test to let into the
 * sandbox. Nor do the tree's secret files enter it, since a command could print them in any disguise. It throws as the sandbox does.
 */
export async function runCommand(
  sandbox: Sandbox,
  { call, vanishedBefore }: ToolStep,
  { workspace, tree, containerSpec }: { workspace: Workspace; tree: Tree; containerSpec: ContainerSpec },
  signal: AbortSignal,
): Promise<Entry> {
  const input = RunCommandInput.safeParse(call.input);
  if (!input.success) return invalidInput(call, input.error);

  const { limits } = containerSpec;

  try {
    const tried = edited(workspace, tree, { edits: input.data.edits ?? [], files: [], delete: [] });
    const trial = {
      command: input.data.command,
      changes: permitted(workspace, draftOfTree(workspace, tried)),
      isLeftOut: (path: string) => isSecret(path, tried.get(path)),
      isBare: true,
      limits,
    };

    const { ending, printed } = await sandbox.schedule(async () => {
      const pieces: Buffer[] = [];
      const ended = await inContainer(
        workspace,
        sandbox,
        containerSpec,
        signal,
      )(trial, (copy) => copy.run()((channel, bytes) => channel === "file" || pieces.push(bytes)));

      return { ending: ended, printed: Buffer.concat(pieces) };
    }, signal);

    const { limit, candidate } = ending;
    const headline = limit
      ? describeLimit(limit, limits)
      : `It ended ${candidate ? describeExit(candidate) : "early"}.`;
    const output = shortened(readable(stripVTControlCharacters(workspace.withoutSecrets(endsOf(printed)))));

    return toolResult(call, `${headline}\n${output}`.trimEnd(), limit !== null || candidate?.code !== 0);
  } catch (error) {
    if (error instanceof Objection)
      return toolError(call, workspace.withoutSecrets(`It was not run, since ${error.message}.`));
    if (error instanceof SandboxFault && error.vanished && vanishedBefore)
      return toolError(call, "It crashed its sandbox.");

    throw error;
  }
}

/** The start shows what a command set out to print, and the end how it failed. */
function shortened(text: string): string {
  const half = LONGEST_OUTPUT / 2;

  return text.length > LONGEST_OUTPUT ? `${text.slice(0, half)}\n[... cut ...]\n${text.slice(-half)}` : text;
}
