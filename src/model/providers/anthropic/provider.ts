import { TillgreenError } from "../../../errors.js";
import { Price } from "../../../loop/settings.js";
import { keyIn, type Provider, urlIn } from "../provider.js";

/** As listed in December 2026, for models that the catalogue lacks. What their cache costs is not known. */
const UNCATALOGUED = new Map<string, Price>([
  ["claude-opus-5-6", { input: 4, output: 20 }],
  ["claude-sonnet-5-6", { input: 2, output: 10 }],
]);

export const anthropic: Provider = {
  title: "Anthropic",
  variables: ["ANTHROPIC_API_KEY"],
  takesTemperature: false,
  refusesEfforts: ["none", "minimal"],
  criticEffort: "medium",
  canResearch: true,
  isCatalogued: () => true,
  prices: UNCATALOGUED,
  async open(env) {
    const apiKey = keyIn(env, "ANTHROPIC_API_KEY");
    if (apiKey === undefined) {
      throw new TillgreenError(
        "ANTHROPIC_API_KEY is not set. Export it, or use --replay. A model's bare name means Anthropic's: " +
          "for another, write --model openai/NAME or --model ollama/NAME.",
      );
    }

    const baseUrl = urlIn(env, "ANTHROPIC_BASE_URL");

    return (await import("./anthropic.js")).anthropicApi(apiKey, baseUrl, env);
  },
};
