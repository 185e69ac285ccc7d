import { resumeAny } from "../commands/resume.js";
import type { Flags } from "./flags.js";
import { watch } from "./watch.js";

export function resumeCommand(run: string, { json, ...flags }: Flags, signal: AbortSignal): Promise<void> {
  return watch((onEvent) => resumeAny(run, { ...flags, onEvent, signal }), { json, ...flags });
}
