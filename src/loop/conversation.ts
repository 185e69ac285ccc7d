import type { Task } from "../task/task.js";
import type { Interim, ToolCall, ToolResult } from "./history.js";

/** How often the provider may pause one reply. */
const MOST_PAUSES = 5;

/** How often a model may call tools for one answer. Finding a fault in a repository takes more looking. */
export function mostToolRounds({ repository }: Pick<Task, "repository">): number {
  return repository ? 30 : 8;
}

/** A reply that did not end its conversation, in the provider's own form, and the results of the tools that it called. */
export interface Turn {
  content: unknown[];
  calls: ToolCall[];
  results: ToolResult[];
}

export function turnsOf(interim: readonly Interim[]): Turn[] {
  const turns: Turn[] = [];

  for (const entry of interim) {
    if (entry.type === "paused") turns.push({ content: entry.content, calls: [], results: [] });
    if (entry.type === "tool_use") turns.push({ content: entry.content, calls: entry.calls, results: [] });
    if (entry.type === "tool_result") turns.at(-1)?.results.push(entry.result);
  }

  return turns;
}

/** The first call that has no result yet. */
export function pendingCall(turns: readonly Turn[]): ToolCall | undefined {
  const last = turns.at(-1);

  return last?.calls[last.results.length];
}

export function toolRounds(turns: readonly Turn[]): number {
  return turns.filter(({ calls }) => calls.length > 0).length;
}

/** Why a conversation may not be entered again, if it may not. */
export function overrun(turns: readonly Turn[], mostRounds: number): string | undefined {
  const rounds = toolRounds(turns);
  if (rounds > mostRounds) return `the model called tools ${rounds} times without finishing`;

  const pauses = turns.length - rounds;
  return pauses > MOST_PAUSES ? `the model paused ${pauses} times without finishing` : undefined;
}
