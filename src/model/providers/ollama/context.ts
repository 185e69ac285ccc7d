import type { Extra, Extras } from "../../extras.js";
import type { ModelRequest } from "../../model.js";
import { BEYOND_CONTEXT, OUT_OF_MEMORY } from "../../wordings.js";

/** Code takes about four bytes a token, and no text takes fewer than one. */
const BYTES_A_TOKEN = 3;

const SMALLEST_CONTEXT = 4096;
const LEAST_ROOM = 1024;

/** For the marks that a model's template puts around the messages. */
const TEMPLATE_TOKENS = 512;

const ESTIMATE: Extra = {
  name: "estimated_context",
  namedBy: BEYOND_CONTEXT,
  isOnlyByName: true,
  fallback: "needs more tokens for its prompts than most models do, so it gets a larger context",
};

export interface ContextSize {
  tokens: number;

  /** For want of memory, it has less room for the reply than was asked for. */
  isCramped: boolean;
}

/**
 * Chooses the context of each request. Ollama loads a model again whenever that changes, so the sizes are powers of two
 * and only grow. Ollama lowers one that is more than the model was trained for.
 */
export class Contexts {
  private readonly loaded = new Map<string, number>();

  sizeFor({ model, maxTokens }: ModelRequest, promptBytes: number, extras: Extras): ContextSize {
    const prompt = TEMPLATE_TOKENS + promptBytes / (extras.use(ESTIMATE) ? BYTES_A_TOKEN : 1);
    const [least, wanted] = [roundedUp(prompt + Math.min(maxTokens, LEAST_ROOM)), roundedUp(prompt + maxTokens)];

    let tokens = Math.max(wanted, this.loaded.get(model.name) ?? 0);
    while (tokens > least && !extras.use(contextOf(tokens))) tokens /= 2;

    return { tokens, isCramped: tokens < wanted };
  }

  /** Neither a prompt that is too long for the model nor one retry with more room makes every later context larger. */
  noteLoaded({ model, room }: ModelRequest, { tokens }: ContextSize): void {
    if (room !== "raised") this.loaded.set(model.name, Math.max(tokens, this.loaded.get(model.name) ?? 0));
  }
}

function contextOf(tokens: number): Extra {
  return {
    name: `context_of_${tokens}`,
    namedBy: OUT_OF_MEMORY,
    isOnlyByName: true,
    replaces: `context_of_${2 * tokens}`,
    fallback: `does not fit into memory with a context of ${tokens} tokens, so a reply has less room`,
  };
}

function roundedUp(tokens: number): number {
  return Math.max(SMALLEST_CONTEXT, 2 ** Math.ceil(Math.log2(tokens)));
}
