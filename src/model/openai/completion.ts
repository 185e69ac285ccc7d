import { randomBytes } from "node:crypto";
import { z } from "zod";

const text = z.string().nullish();

const Piece = z.looseObject({
  content: text,
  refusal: text,
  tool_calls: z
    .array(
      z.object({
        index: z.number().nullish(),
        id: text,
        function: z.object({ name: text, arguments: text }).nullish(),
      }),
    )
    .nullish(),
});
type Piece = z.infer<typeof Piece>;

const ReportedUsage = z.looseObject({
  prompt_tokens: z.int().nonnegative(),
  completion_tokens: z.int().nonnegative(),
  prompt_tokens_details: z.looseObject({ cached_tokens: z.int().nonnegative().nullish() }).nullish(),
});

/** A chunk of a stream, or a whole reply. */
const Chunk = z.looseObject({
  choices: z.array(z.object({ delta: Piece.nullish(), message: Piece.nullish(), finish_reason: text })).nullish(),
  usage: z.unknown().optional(),
});

interface FunctionCall {
  id: string;
  type: "function";
  function: { name: string; arguments: string };
}

/** Puts a reply together. The SDK's own helper throws at the liberties that other servers take, and loses the usage. */
export class Completion {
  readonly toolCalls: FunctionCall[] = [];
  finishReason: string | undefined;
  usage: z.infer<typeof ReportedUsage> | undefined;

  /** Each field that streams as text. Servers have their own names for a model's thoughts. */
  private readonly texts = new Map<string, string>();
  private readonly callsByIndex = new Map<number, FunctionCall>();
  private envelope: object | undefined;

  get content(): string {
    return this.texts.get("content") ?? "";
  }

  get refusal(): string {
    return this.texts.get("refusal") ?? "";
  }

  /** How many characters the model has written. */
  get length(): number {
    return [...this.texts.values(), ...this.toolCalls.map((call) => call.function.arguments)].join("").length;
  }

  /** Throws if this is no part of a reply. */
  add(json: unknown): void {
    const { data } = Chunk.safeParse(json);
    if (!data || "error" in data) throw new Error(`it sent ${JSON.stringify(json).slice(0, 300)}`);

    const { choices, usage, ...envelope } = data;
    const [choice] = choices ?? [];
    const reported = ReportedUsage.safeParse(usage).data;

    this.envelope = { ...this.envelope, ...envelope };
    if (reported && reported.prompt_tokens + reported.completion_tokens > 0) this.usage = reported;
    this.finishReason = choice?.finish_reason || this.finishReason;

    const { tool_calls, role: _role, ...fields } = choice?.delta ?? choice?.message ?? {};
    for (const [name, value] of Object.entries(fields)) {
      if (typeof value === "string") this.texts.set(name, (this.texts.get(name) ?? "") + value);
    }
    for (const piece of tool_calls ?? []) this.addToCall(piece);
  }

  /** As the server would have sent it in one piece, or null if nothing came. */
  whole(): unknown {
    if (!this.envelope) return null;

    const calls = this.toolCalls.length > 0 && { tool_calls: this.toolCalls };
    const message = { role: "assistant", ...Object.fromEntries(this.texts), ...calls };
    const choices = [{ index: 0, message, finish_reason: this.finishReason ?? null }];

    return { ...this.envelope, object: "chat.completion", choices, usage: this.usage };
  }

  /** Some servers give every call the same index, or none, and some no id. */
  private addToCall({ index, id, function: piece }: NonNullable<Piece["tool_calls"]>[number]): void {
    let call = this.callsByIndex.get(index ?? 0);

    if (!call || (id ? id !== call.id : piece?.name && call.function.arguments)) {
      call = {
        id: id || `call_${randomBytes(6).toString("hex")}`,
        type: "function",
        function: { name: "", arguments: "" },
      };
      this.callsByIndex.set(index ?? 0, call);
      this.toolCalls.push(call);
    }

    call.function.name ||= piece?.name ?? "";
    call.function.arguments += piece?.arguments ?? "";
  }
}
