import { fix } from "../commands/fix/fix.js";
import type { Flags } from "./flags.js";
import { writerTo } from "./terminal.js";
import { watch } from "./watch.js";

export function fixCommand(command: string[], { json, ...flags }: Flags, signal: AbortSignal): Promise<void> {
  // Our stdout is for the diff, so all that an agent prints goes to stderr.
  const writers = { stdout: writerTo(process.stderr), stderr: writerTo(process.stderr) };

  return watch(
    (onEvent) => fix(command, { ...flags, onEvent, signal, onOutput: (stream, bytes) => writers[stream](bytes) }),
    { json },
  );
}
