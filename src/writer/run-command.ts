import { stripVTControlCharacters } from "node:util";
import { describeExit, describeLimit, readable } from "../check/feedback.js";
import { endsOf } from "../check/repository/excerpt.js";
import { inContainer } from "../check/repository/in-container.js";
import type { Entry } from "../loop/history.js";
import type { ToolStep } from "../loop/step.js";
import { invalidInput, toolError, toolResult } from "../loop/tools.js";
import { cutMiddle } from "../record/wording.js";
import { isSecret } from "../repository/tree/secrets.js";
import type { Tree } from "../repository/tree/tree.js";
import { draftOfTree, permitted, type Workspace } from "../repository/workspace.js";
import { type ContainerSpec, type Sandbox, SandboxFault } from "../sandbox/sandbox.js";
import { edited, Objection } from "./edits.js";
import { RunCommandInput } from "./tools.js";

const LONGEST_OUTPUT = 10_000;

/**
 * Answers a call of run_command on the writer's tree. No hidden test enters the sandbox, and neither do the tree's
 * secret files, which a command could print in an encoding that we would not recognise. Sandbox faults are thrown.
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
    const output = readable(stripVTControlCharacters(workspace.withoutSecrets(endsOf(printed))));

    return toolResult(
      call,
      `${headline}\n${cutMiddle(output, LONGEST_OUTPUT)}`.trimEnd(),
      limit !== null || candidate?.code !== 0,
    );
  } catch (error) {
    if (error instanceof Objection)
      return toolError(call, workspace.withoutSecrets(`It was not run, since ${error.message}.`));
    if (error instanceof SandboxFault && error.vanished && vanishedBefore)
      return toolError(call, "It crashed its sandbox.");

    throw error;
  }
}
