import { resume } from "../fix/resume.js";
import type { Flags } from "./program.js";
import { watch } from "./watch.js";

export function resumeCommand(run: string, { json, ...flags }: Flags, signal: AbortSignal): Promise<void> {
  return watch((onEvent) => resume(run, { ...flags, onEvent, signal }), { json, ...flags });
}
