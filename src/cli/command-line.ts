import { CommanderError } from "commander";
import { flagFor } from "../commands/options/flag-names.js";
import { codeOf, TillgreenError } from "../errors.js";
import { EXIT } from "./exit.js";
import { Interruption } from "./interruption.js";
import { program } from "./program.js";
import { complain, say } from "./terminal.js";

/** Takes over the process: its signals, its output and its exit status. */
export async function runCommandLine(args: readonly string[]): Promise<void> {
  const interruption = new Interruption();

  // A reader that has gone, as `head` does, must not end a run.
  for (const stream of [process.stdout, process.stderr]) {
    stream.on("error", (error) => {
      if (codeOf(error) !== "EPIPE" && codeOf(error) !== "EIO") throw error;
    });
  }

  try {
    await program(interruption).parseAsync(args, { from: "user" });
  } catch (error) {
    process.exitCode = EXIT.notFinished;

    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.success : EXIT.notFinished;
    else if (error instanceof TillgreenError) complain(error.wordedWith(flagFor));
    else if (interruption.signal.aborted) say("Interrupted.");
    else
      complain(
        `This is a bug in tillgreen. Please report it.\n${error instanceof Error ? error.stack : String(error)}`,
      );
  }

  if (interruption.wasCutShort) process.exitCode = EXIT.interrupted;
}
