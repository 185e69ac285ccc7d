import type { ModelChoice, Price } from "../loop/settings.js";
import { tokensIn } from "../loop/tokens.js";
import { NO_USAGE, type Usage } from "../loop/usage.js";
import { providerNamed } from "./providers/providers.js";

/** Dollars for a thousand of Anthropic's searches, with any model. A fetch costs only its tokens. */
const SEARCHES = 10;

/** What a call cost in dollars. An unknown price gives null, never 0. */
export async function costOf(model: ModelChoice, usage: Usage): Promise<number | null> {
  if (Object.values(usage).every((count) => count === 0)) return 0;

  const price = model.price ?? providerNamed(model.provider).prices?.get(model.name);
  const tokens = price ? costAt(price, usage) : await listedCost(model, usage);

  return Number.isNaN(tokens) ? null : tokens + (usage.web_searches * (price?.search ?? SEARCHES)) / 1000;
}

/** Whether every call to this model will have a cost. */
export async function hasPrice(model: ModelChoice): Promise<boolean> {
  return (await costOf(model, { ...NO_USAGE, input_tokens: 1, cache_read_tokens: 1, cache_write_tokens: 1 })) !== null;
}

function costAt({ input, output, cache_read, cache_write }: Price, usage: Usage): number {
  const part = (tokens: number, dollars = NaN): number => (tokens === 0 ? 0 : (tokens * dollars) / 1_000_000);

  return (
    part(usage.input_tokens, input) +
    part(usage.output_tokens, output) +
    part(usage.cache_read_tokens, cache_read) +
    part(usage.cache_write_tokens, cache_write)
  );
}

async function listedCost({ provider, name }: ModelChoice, usage: Usage): Promise<number> {
  if (!providerNamed(provider).isCatalogued(name)) return NaN;

  // The catalogue is large, and a run that calls no model does without it. It counts cached tokens as input too.
  const { calcPrice } = await import("@pydantic/genai-prices");
  const { output_tokens, cache_read_tokens, cache_write_tokens } = usage;
  const tokens = { input_tokens: tokensIn(usage), output_tokens, cache_read_tokens, cache_write_tokens };

  const listed = calcPrice(tokens, name, { providerId: provider });
  return listed?.model_price.output_mtok === undefined ? NaN : listed.total_price;
}
