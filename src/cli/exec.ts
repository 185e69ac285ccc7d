import { exec } from "../commands/exec.js";
import { readExecOptions } from "../commands/options.js";
import { TillgreenError } from "../errors.js";
import { EXIT } from "./exit.js";
import { flagFor, type Flags } from "./flags.js";
import { complain, printJson, sayMessage, writerTo } from "./terminal.js";

export async function execCommand(path: string, args: string[], given: Flags, signal: AbortSignal): Promise<void> {
  const { json, ...others } = given;
  const flags: Flags = { ...others, args };

  // A bad flag is a usage error, as in every command.
  readExecOptions(flags);

  const writers = { stdout: writerTo(process.stdout), stderr: writerTo(process.stderr) };

  try {
    const result = await exec(path, {
      ...flags,
      signal,
      stdin: process.stdin,
      onEvent: (event) => "message" in event && sayMessage(event),
      onOutput: json ? undefined : (stream, bytes) => writers[stream](bytes),
    });

    if (json) printJson(result);
    else if (result.compile_error) complain("The program does not compile.");
    else if (result.limit) complain(`The program was stopped at its ${result.limit.replace("timeout", "time")} limit.`);

    process.exitCode = result.exit_code;
  } catch (error) {
    if (!(error instanceof TillgreenError)) throw error;

    complain(error.wordedWith(flagFor));
    process.exitCode = EXIT.notRun;
  } finally {
    process.stdin.destroy();
  }
}
