import { TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import { modelOver } from "../client.js";
import type { Model } from "../model.js";
import { anthropic } from "./anthropic/provider.js";
import { ollama } from "./ollama/provider.js";
import { openai } from "./openai/provider.js";
import type { Provider } from "./provider.js";

export const PROVIDERS = new Map<string, Provider>(Object.entries({ anthropic, openai, ollama }));

export function providerNamed(name: string): Provider {
  const provider = PROVIDERS.get(name);
  if (!provider) throw new TillgreenError(`This version has no provider ${JSON.stringify(name)}. Upgrade tillgreen.`);

  return provider;
}

/** The providers that an environment gives a way to. */
export function providersIn(env: Environment): string[] {
  return [...PROVIDERS]
    .filter(([, { variables }]) => variables.some((name) => env[name]?.trim()))
    .map(([name]) => name);
}

/** One model that passes each request to its provider. It throws at once if the environment lacks what one needs. */
export async function openProviders(
  providers: Iterable<string>,
  env: Environment,
  notify: (message: string) => void = () => {},
): Promise<Model> {
  const models = new Map<string, Model>();
  for (const provider of new Set(providers))
    models.set(provider, modelOver(await providerNamed(provider).open(env), notify));

  return (request, signal) => {
    const model = models.get(request.model.provider);
    if (!model) throw new TypeError(`${request.model.provider} was not opened`);

    return model(request, signal);
  };
}
