import type { CallToolResult, ServerContext } from "@modelcontextprotocol/server";
import { messageOf } from "../errors.js";
import { cutMiddle } from "../record/wording.js";

/** A client that asks for progress goes on waiting for as long as it gets some, as while an image is built. */
const PROGRESS_EVERY_MS = 5000;

export function textOf(text: string): { type: "text"; text: string } {
  return { type: "text", text };
}

/** An agent pays for all that it reads, so a long text loses its middle. */
export function shortened(text: string, longest: number): string {
  return cutMiddle(text, longest, `[... ${text.length - longest} characters are cut ...]`);
}

/** Makes a tool's handler. Whatever it throws is told to the agent, which may be able to put it right. */
export function answering<Input>(
  handle: (input: Input, signal: AbortSignal) => Promise<CallToolResult>,
): (input: Input, context: ServerContext) => Promise<CallToolResult> {
  return async (input, { mcpReq: { signal, notify, _meta: meta } }) => {
    const progressToken = meta?.progressToken;
    let progress = 0;

    const ticker = setInterval(() => {
      if (progressToken !== undefined)
        notify({ method: "notifications/progress", params: { progressToken, progress: ++progress } }).catch(() => {});
    }, PROGRESS_EVERY_MS);

    try {
      return await handle(input, signal);
    } catch (error) {
      return { content: [textOf(messageOf(error))], isError: true };
    } finally {
      clearInterval(ticker);
    }
  };
}
