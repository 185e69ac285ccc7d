import { describeProcessLimit } from "../check/feedback.js";
import { type ExecResult, runProgram } from "../check/program.js";
import { mainCode } from "../draft/draft.js";
import { showSize } from "../input/quantity.js";
import { type Language, programFileOf } from "../languages/languages.js";
import type { Entry } from "../loop/history.js";
import type { ToolStep } from "../loop/step.js";
import { invalidInput, RunCodeInput, toolError, toolResult } from "../loop/tools.js";
import { cutMiddle } from "../record/wording.js";
import type { Limits } from "../sandbox/limits.js";
import { type ContainerSpec, type Sandbox, SandboxFault } from "../sandbox/sandbox.js";
import { draftOf } from "../task/task.js";

const LONGEST_STREAM = 4000;

/** Answers a call of run_code. It is given no task, so it has no tests to let into the sandbox. It throws as that does. */
export async function runScratch(
  sandbox: Sandbox,
  { call, vanishedBefore }: ToolStep,
  { language, containerSpec }: { language: Language; containerSpec: ContainerSpec },
  signal?: AbortSignal,
): Promise<Entry> {
  const input = RunCodeInput.safeParse(call.input);
  if (!input.success) return invalidInput(call, input.error);

  const content = mainCode(draftOf({ language, entry_point: "" }, input.data.code));
  const files = [{ path: programFileOf(language), content }] as const;

  try {
    const program = { containerSpec, language, files, stdin: input.data.stdin ?? undefined };
    const result = await sandbox.schedule(() => runProgram(sandbox, program, signal), signal);
    const parts = [
      headline(result, containerSpec.limits),
      result.out_of_processes ? describeProcessLimit(containerSpec.limits) : "",
      printed("stdout", result.stdout),
      printed("stderr", result.stderr),
    ];

    return toolResult(call, parts.filter(Boolean).join("\n"), result.exit_code !== 0);
  } catch (error) {
    if (error instanceof SandboxFault && error.vanished && vanishedBefore)
      return toolError(call, "It crashed its sandbox.");
    throw error;
  }
}

function headline({ compile_error, limit, exit_code }: ExecResult, limits: Limits): string {
  if (compile_error) return "It does not compile.";
  if (limit === "timeout") return `It was stopped at its time limit of ${limits.timeout} s.`;
  if (limit) return `It was stopped at its ${limit} limit of ${showSize(limits[limit])}.`;

  return `Exit status ${exit_code}.`;
}

function printed(stream: string, text: string): string {
  return text && `${stream}:\n${cutMiddle(text, LONGEST_STREAM).trimEnd()}`;
}
