import { flagFor } from "../commands/options/flag-names.js";
import { readMcpOptions } from "../commands/options/session.js";
import { messageOf, TillgreenError } from "../errors.js";
import { serveMcp } from "../mcp/serve.js";
import type { RunEvent } from "../record/events.js";
import type { Flags } from "./flags.js";
import type { Interruption } from "./interruption.js";
import { complain, sayMessage } from "./terminal.js";

/** Stdout is the protocol's, and all else goes to stderr. */
export async function mcpCommand(flags: Flags, interruption: Interruption): Promise<void> {
  const options = readMcpOptions(flags);

  const needsTasks =
    !options.tasks && ["trust", "dataset", "only", "exclude", "skipBadTasks"].find((key) => key in flags);
  if (needsTasks)
    throw new TillgreenError((name) => `${name(needsTasks)}: that is for the tasks of ${name("tasks")}. Name some.`);

  const onEvent = (event: RunEvent): void => {
    if ("message" in event) sayMessage(event);
  };
  const onError = (error: unknown): void =>
    complain(error instanceof TillgreenError ? error.wordedWith(flagFor) : messageOf(error));

  void interruption.asService();
  await serveMcp(options, { env: process.env, signal: interruption.signal, onEvent }, onError);
  interruption.exitSoon();
}
