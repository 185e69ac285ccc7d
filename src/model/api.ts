import type { Extras } from "./extras.js";
import type { ModelAnswer, ModelReply, ModelRequest } from "./model.js";

/** An SDK's own timeout ends when a stream begins. */
export const LONGEST_CALL_MS = 60 * 60 * 1000;

/** A provider's protocol. Deadlines, errors and fallbacks are the same for all, and are in client.ts. */
export interface Api {
  server: Server;

  /** Builds one HTTP request. It asks `extras` before it adds anything that the user did not ask for. */
  prepare(request: ModelRequest, extras: Extras): Exchange;
}

export interface Exchange {
  body: object;

  /** Calls `onProgress` for each piece of the reply. It throws if there is no whole one. */
  send(signal: AbortSignal, onProgress: () => void): Promise<ModelAnswer>;

  /** What has arrived and what it cost, also after `send` has thrown. */
  received(): Pick<ModelReply, "usage" | "isEstimate" | "response">;
}

/** How messages name a server, and what they advise. */
export interface Server {
  name: string;
  key: string | undefined;
  advice: { address: string; access: string; model: string };
}
