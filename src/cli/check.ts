import { check } from "../commands/check.js";
import type { Flags } from "./flags.js";
import { watch } from "./watch.js";

export function checkCommand(
  tasks: string,
  samples: string,
  { json, ...flags }: Flags,
  signal: AbortSignal,
): Promise<void> {
  return watch((onEvent) => check(tasks, samples, { ...flags, onEvent, signal }), { json, ...flags });
}
