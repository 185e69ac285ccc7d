import { TillgreenError } from "../../errors.js";
import type { Environment } from "../../host/environment.js";
import type { Provider } from "../../loop/settings.js";
import type { Api } from "../api.js";
import { modelOver } from "../client.js";
import type { Model } from "../model.js";

const OLLAMA_PORT = "11434";

/** One model that passes each request to its provider. It throws at once if the environment lacks what one needs. */
export async function openProviders(
  providers: Iterable<Provider>,
  env: Environment,
  notify: (message: string) => void = () => {},
): Promise<Model> {
  const models = new Map<Provider, Model>();
  for (const provider of new Set(providers)) models.set(provider, modelOver(await open(provider, env), notify));

  return (request, signal) => {
    const model = models.get(request.model.provider);
    if (!model) throw new TypeError(`${request.model.provider} was not opened`);

    return model(request, signal);
  };
}

/** An SDK takes a quarter of a second to load, and most runs need one at most. */
async function open(provider: Provider, env: Environment): Promise<Api> {
  if (provider === "ollama") return (await import("./ollama/ollama.js")).ollamaApi(ollamaUrl(env.OLLAMA_HOST), env);

  if (provider === "anthropic") {
    const apiKey = keyIn(env, "ANTHROPIC_API_KEY");
    if (apiKey === undefined) {
      throw new TillgreenError(
        "ANTHROPIC_API_KEY is not set. Export it, or use --replay. A model's bare name means Anthropic's: " +
          "for another, write --model openai/NAME or --model ollama/NAME.",
      );
    }

    const baseUrl = urlIn(env, "ANTHROPIC_BASE_URL");
    return (await import("./anthropic/anthropic.js")).anthropicApi(apiKey, baseUrl, env);
  }

  const [apiKey, baseUrl] = [keyIn(env, "OPENAI_API_KEY"), urlIn(env, "OPENAI_BASE_URL")];

  if (apiKey === undefined && baseUrl === undefined) {
    throw new TillgreenError(
      "OPENAI_API_KEY is not set. Export it, or set OPENAI_BASE_URL to a server that needs none, " +
        "such as http://127.0.0.1:8080/v1.",
    );
  }

  return (await import("./openai/openai.js")).openAiApi(apiKey, baseUrl, env);
}

function keyIn(env: Environment, name: string): string | undefined {
  const key = env[name]?.trim() || undefined;
  if (key === undefined || /^[!-~]+$/.test(key)) return key;

  throw new TillgreenError(`${name} holds a space or an odd character. Copy it again.`);
}

function urlIn(env: Environment, name: string): string | undefined {
  const url = env[name]?.trim() || undefined;
  if (url !== undefined) parseUrl(url, `${name} must be a URL that starts with https:// or http://`);

  return url;
}

/** OLLAMA_HOST is also where the server listens, so it may lack a scheme or a port, or be "every address". */
export function ollamaUrl(host = ""): string {
  const written = host.trim();
  const hasScheme = written.includes("://");

  const url = parseUrl(
    hasScheme ? written : `http://${written.replace(/^(?=:\d|$)/, "127.0.0.1")}`,
    "OLLAMA_HOST must be an address, such as 127.0.0.1:11434",
  );

  if (!hasScheme && !/:\d+(\/|$)/.test(written)) url.port = OLLAMA_PORT;
  if (url.hostname === "0.0.0.0") url.hostname = "127.0.0.1";
  if (url.hostname === "[::]") url.hostname = "[::1]";

  return url.href.replace(/(\/v1|\/api)?\/?$/, "");
}

/** Node's fetch refuses a URL with a password, and quotes it in doing so. */
function parseUrl(text: string, demand: string): URL {
  const url = /^https?:\/\//.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  if (!url) throw new TillgreenError(`${demand}.`);
  if (url.username || url.password) throw new TillgreenError(`${demand}, with no user or password in it.`);

  return url;
}
