import type { Settings } from "../loop/settings.js";
import type { Model } from "../model/model.js";
import { findRedisServer } from "../queue/private-redis.js";
import { TillgreenError } from "../task/errors.js";
import { specOf } from "../task/image-spec.js";
import type { Task } from "../task/task.js";
import { prepareEngine, type ReadyEngine } from "./engine.js";
import type { Context } from "./options.js";

/** All that a run needs from this machine. */
export interface Machine extends ReadyEngine {
  model: Model | undefined;
  redisServer: string;
}

/** Finds what a run needs, quickest first, so that whatever is missing is reported before any work starts. */
export async function prepareMachine(settings: Settings, tasks: Iterable<Task>, context: Context): Promise<Machine> {
  const model = await modelFor(settings, context);

  const redisServer = findRedisServer(context.env);
  if (!redisServer) {
    throw new TillgreenError(
      "Neither redis-server nor valkey-server is on PATH. Install one, or run `tillgreen setup`.",
    );
  }

  return { model, redisServer, ...(await prepareEngine(context, Array.from(tasks, specOf), settings.runtime)) };
}

async function modelFor({ models }: Settings, { env }: Context): Promise<Model | undefined> {
  if (models?.generate.provider !== "anthropic") return undefined;

  const apiKey = env.ANTHROPIC_API_KEY?.trim();
  if (!apiKey)
    throw new TillgreenError("ANTHROPIC_API_KEY is not set. Export it, or use --replay to run without a model.");
  if (!/^[!-~]+$/.test(apiKey))
    throw new TillgreenError("ANTHROPIC_API_KEY holds a space or an odd character. Copy it again.");

  const baseUrl = env.ANTHROPIC_BASE_URL?.trim() || undefined;
  if (baseUrl !== undefined && !(/^https?:\/\//.test(baseUrl) && URL.canParse(baseUrl))) {
    throw new TillgreenError("ANTHROPIC_BASE_URL must be a URL that starts with https:// or http://.");
  }

  // The SDK takes a quarter of a second to load, and replays and checks do without it.
  const { anthropicModel } = await import("../model/anthropic.js");
  return anthropicModel({ apiKey, baseUrl });
}
