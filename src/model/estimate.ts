import { NO_USAGE } from "../loop/usage.js";
import type { ModelReply } from "./model.js";

const CHARACTERS_A_TOKEN = 4;

/** Usage comes last in a stream, if at all. A reply of this many characters without it must still count against a budget. */
export function estimatedUsage(body: object, written: number): Pick<ModelReply, "usage" | "isEstimate"> {
  if (written === 0) return { usage: NO_USAGE };

  const input_tokens = Math.ceil(JSON.stringify(body).length / CHARACTERS_A_TOKEN);
  const output_tokens = Math.ceil(written / CHARACTERS_A_TOKEN);

  return { usage: { ...NO_USAGE, input_tokens, output_tokens }, isEstimate: true };
}
