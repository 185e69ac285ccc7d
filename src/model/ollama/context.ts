import type { Extra, Extras } from "../extras.js";
import { BEYOND_CONTEXT } from "../failures.js";

/** Code takes about four bytes a token, and no text takes fewer than one. */
const BYTES_A_TOKEN = 3;

const SMALLEST_CONTEXT = 4096;
const LEAST_ROOM = 2048;

/** For the marks that a model's template puts around the messages. */
const TEMPLATE_TOKENS = 512;

const ESTIMATE: Extra = {
  name: "estimated_context",
  namedBy: BEYOND_CONTEXT,
  isOnlyByName: true,
  fallback: "needs more tokens for its prompts than most models do, so it gets a larger context",
};

const FULL_ROOM: Extra = {
  name: "context_for_max_tokens",
  namedBy: /memory|allocate/i,
  isOnlyByName: true,
  fallback: "does not fit into memory with room for all of --max-tokens, so a long reply may be cut off sooner",
};

/**
 * Chooses the context of each request. Ollama loads a model again whenever that changes, so the sizes are powers of two
 * and only grow. Ollama lowers one that is more than the model was trained for.
 */
export class Contexts {
  private readonly loaded = new Map<string, number>();

  sizeFor(model: string, promptBytes: number, maxTokens: number, extras: Extras): number {
    const prompt = TEMPLATE_TOKENS + promptBytes / (extras.use(ESTIMATE) ? BYTES_A_TOKEN : 1);
    if (!extras.use(FULL_ROOM)) return roundedUp(prompt + Math.min(maxTokens, LEAST_ROOM));

    return Math.max(roundedUp(prompt + maxTokens), this.loaded.get(model) ?? 0);
  }

  /** Only a size that was used is kept, so a prompt that is too long for the model makes no other's context larger. */
  noteLoaded(model: string, size: number): void {
    this.loaded.set(model, Math.max(size, this.loaded.get(model) ?? 0));
  }
}

function roundedUp(tokens: number): number {
  return Math.max(SMALLEST_CONTEXT, 2 ** Math.ceil(Math.log2(tokens)));
}
