// Kept apart from usage.ts, so that the dashboard can count tokens without bundling its schema.

import type { Usage } from "./usage.js";

export function tokensIn({ input_tokens, cache_read_tokens, cache_write_tokens }: Usage): number {
  return input_tokens + cache_read_tokens + cache_write_tokens;
}

export function allTokens(usage: Usage): number {
  return tokensIn(usage) + usage.output_tokens;
}
