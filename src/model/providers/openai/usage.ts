import { z } from "zod";
import { NO_USAGE, type Usage } from "../../../loop/usage.js";

const count = z.int().nonnegative();
const InputDetails = z.object({ cached_tokens: count.nullish(), cache_write_tokens: count.nullish() }).nullish();
const OutputDetails = z.object({ reasoning_tokens: count.nullish() }).nullish();

const OfResponses = z.object({
  input_tokens: count,
  output_tokens: count,
  total_tokens: count.nullish(),
  input_tokens_details: InputDetails,
  output_tokens_details: OutputDetails,
});

const OfChat = z
  .object({
    prompt_tokens: count,
    completion_tokens: count,
    total_tokens: count.nullish(),
    prompt_tokens_details: InputDetails,
    completion_tokens_details: OutputDetails,
  })
  .transform((usage): z.infer<typeof OfResponses> => ({
    input_tokens: usage.prompt_tokens,
    output_tokens: usage.completion_tokens,
    total_tokens: usage.total_tokens,
    input_tokens_details: usage.prompt_tokens_details,
    output_tokens_details: usage.completion_tokens_details,
  }));

const Reported = z.union([OfChat, OfResponses]);

/** The usage that either of OpenAI's APIs reports, or undefined if this is none. Some servers send zeros for none. */
export function usageIn(json: unknown): Usage | undefined {
  const { data } = Reported.safeParse(json);
  if (!data || data.input_tokens + data.output_tokens === 0) return undefined;

  const { input_tokens: input, output_tokens: output, total_tokens: total, input_tokens_details: cache } = data;
  const read = Math.min(cache?.cached_tokens ?? 0, input);
  const written = Math.min(cache?.cache_write_tokens ?? 0, input - read);

  // xAI and Gemini bill for reasoning, and leave it out of the output. The total has it.
  const reasoning = data.output_tokens_details?.reasoning_tokens ?? 0;
  const billed = total ? total - input : output + (reasoning > output ? reasoning : 0);

  return {
    ...NO_USAGE,
    input_tokens: input - read - written,
    output_tokens: Math.max(output, billed),
    cache_read_tokens: read,
    cache_write_tokens: written,
  };
}
