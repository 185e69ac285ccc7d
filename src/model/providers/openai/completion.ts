import { z } from "zod";
import { isPlainObject } from "../../../input/value.js";
import type { Usage } from "../../../loop/usage.js";
import { ServerError } from "../../api-errors.js";
import { newCallId } from "../../tool-calls.js";
import { usageIn } from "./usage.js";

const text = z.string().nullish();

const CallPiece = z.looseObject({
  index: z.number().nullish(),
  id: text,
  function: z.looseObject({ name: text, arguments: text }).nullish(),
});
type CallPiece = z.infer<typeof CallPiece>;

const Piece = z.looseObject({ content: text, refusal: text, tool_calls: z.array(CallPiece).nullish() });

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

/**
 * Puts a reply together, with every field that the server sent, since some want their own back. The SDK's own helper
 * throws at the liberties that other servers take, and loses the usage.
 */
export class Completion {
  readonly toolCalls: FunctionCall[] = [];
  finishReason: string | undefined;
  usage: Usage | undefined;

  /** The message apart from its role and its calls. Servers have their own names for a model's thoughts. */
  private readonly fields = new Map<string, unknown>();
  private readonly callsByIndex = new Map<number, FunctionCall>();
  private envelope: object | undefined;

  get message(): object {
    const calls = this.toolCalls.length > 0 && { tool_calls: this.toolCalls };

    return { role: "assistant", content: "", ...Object.fromEntries(this.fields), ...calls };
  }

  /** How many characters the model has written. */
  get length(): number {
    const written = [...this.fields.keys()].map((name) => this.textOf(name));

    return [...written, ...this.toolCalls.map((call) => call.function.arguments)].join("").length;
  }

  textOf(field: string): string {
    const value = this.fields.get(field);

    return typeof value === "string" ? value : "";
  }

  /** Throws if this is no part of a reply. */
  add(json: unknown): void {
    const { data } = Chunk.safeParse(json);
    if (!data || data.error || data.object === "error") throw new ServerError(json);

    const { choices, usage, ...envelope } = data;
    const [choice] = choices ?? [];
    const reported = usageIn(usage);

    this.envelope = { ...this.envelope, ...envelope, ...(reported && { usage }) };
    this.usage = reported ?? this.usage;
    this.finishReason = choice?.finish_reason || this.finishReason;

    const { tool_calls, role: _role, ...fields } = choice?.delta ?? choice?.message ?? {};
    for (const [name, value] of Object.entries(withoutNulls(fields))) {
      this.fields.set(name, joined(this.fields.get(name), value));
    }
    for (const piece of tool_calls ?? []) this.addToCall(piece);
  }

  /** As the server would have sent it in one piece, or null if nothing came. */
  whole(): unknown {
    if (!this.envelope) return null;

    const choices = [{ index: 0, message: this.message, finish_reason: this.finishReason ?? null }];
    return { ...this.envelope, object: "chat.completion", choices };
  }

  /** Some servers give every call the same index, or none, and some no id. */
  private addToCall({ index, id, type: _type, function: piece, ...others }: CallPiece): void {
    const { name, arguments: written, ...othersOfFunction } = piece ?? {};
    let call = this.callsByIndex.get(index ?? 0);

    if (!call || (id ? id !== call.id : name && call.function.arguments)) {
      call = { id: id || newCallId(), type: "function", function: { name: "", arguments: "" } };
      this.callsByIndex.set(index ?? 0, call);
      this.toolCalls.push(call);
    }

    Object.assign(call, withoutNulls(others));
    Object.assign(call.function, withoutNulls(othersOfFunction));
    call.function.name ||= name ?? "";
    call.function.arguments += written ?? "";
  }
}

/** A field with its next piece. Text and lists grow, and an object gains keys. */
function joined(before: unknown, piece: unknown): unknown {
  if (typeof before === "string" && typeof piece === "string") return before + piece;
  if (isPlainObject(before) && isPlainObject(piece)) return { ...before, ...piece };

  return Array.isArray(before) && Array.isArray(piece) ? piece.reduce(withItem, before) : piece;
}

/** OpenRouter streams one thought as many items of a list, which have the same type and index. */
function withItem(items: unknown[], item: unknown): unknown[] {
  const last = items.at(-1);
  if (!isPlainObject(last) || !isPlainObject(item)) return [...items, item];

  const field = ["text", "summary"].find((name) => typeof last[name] === "string");
  if (!field || last.type !== item.type || last.index !== item.index) return [...items, item];

  return [...items.slice(0, -1), { ...last, ...withoutNulls(item), [field]: joined(last[field], item[field] ?? "") }];
}

function withoutNulls(fields: object): object {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null && value !== undefined));
}
