import { loopbackServer, respondWith, streaming, type Reply, type Script } from "./loopback.js";

export const DUMMY_KEY = "dummy-key-for-loopback";

/** A server on loopback that speaks the Messages API. */
export async function messagesServer(script: Script) {
  const { requests, url } = await loopbackServer(script, (body) => ({
    shape: Object.keys(body.output_config?.format?.schema.properties ?? {}).join(),
    prompt: body.messages[0].content,
  }));

  return { requests, url, env: { ...process.env, ANTHROPIC_API_KEY: DUMMY_KEY, ANTHROPIC_BASE_URL: url } };
}

export const USAGE = {
  input_tokens: 100,
  output_tokens: 20,
  cache_read_input_tokens: 1000,
  cache_creation_input_tokens: 0,
};

function inPieces(block: any): { start: object; deltas: object[] } {
  const piecesOf = (whole: string) => whole.match(/[^]{1,40}/gu) ?? [];

  if (block.type === "text") {
    return {
      start: { ...block, text: "", ...(block.citations && { citations: [] }) },
      deltas: [
        ...(block.citations ?? []).map((citation: object) => ({ type: "citations_delta", citation })),
        ...piecesOf(block.text).map((piece) => ({ type: "text_delta", text: piece })),
      ],
    };
  }

  if (block.type !== "tool_use" && block.type !== "server_tool_use") return { start: block, deltas: [] };

  const deltas = piecesOf(JSON.stringify(block.input)).map((partial_json) => ({
    type: "input_json_delta",
    partial_json,
  }));
  return { start: { ...block, input: {} }, deltas };
}

/** The events in which the API would stream this message. */
export function eventsOf({ content, stop_reason, stop_details = null, usage = USAGE, ...rest }: any): any[] {
  const opening = { id: "msg_1", type: "message", role: "assistant", model: "claude-opus-5", ...rest };

  return [
    {
      type: "message_start",
      message: { ...opening, content: [], stop_reason: null, usage: { ...usage, output_tokens: 1 } },
    },
    ...content.flatMap((block: any, index: number) => {
      const { start, deltas } = inPieces(block);

      return [
        { type: "content_block_start", index, content_block: start },
        ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
        { type: "content_block_stop", index },
      ];
    }),
    { type: "message_delta", delta: { stop_reason, stop_details }, usage },
    { type: "message_stop" },
  ];
}

export function sse(events: any[]): string {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`).join("");
}

export function blocks(content: object[], stop_reason = "end_turn", more: object = {}): Reply {
  return streaming(sse(eventsOf({ content, stop_reason, ...more })));
}

export function text(content: string, stop_reason = "end_turn", more: object = {}): Reply {
  const thinking = { type: "thinking", thinking: "Let me see.", signature: "c2ln" };

  return blocks([thinking, { type: "text", text: content }], stop_reason, more);
}

export function draft(code: string): Reply {
  return text(JSON.stringify({ code, notes: "" }));
}

export function critique(root_cause: string, fix_plan: string[] = []): Reply {
  return text(JSON.stringify({ root_cause, fix_plan }));
}

export function answer(prose: string): Reply {
  return text(JSON.stringify({ answer: prose }));
}

export function judgement(score: number, is_acceptable = score >= 4, feedback = `feedback on a ${score}`): Reply {
  const findings = [{ criterion: "It is short", finding: `finding of a ${score}`, met: is_acceptable }];

  return text(JSON.stringify({ findings, score, is_acceptable, feedback }));
}

/** A reply that calls tools, whose ids are their places in it. */
export function calling(...calls: [name: string, input: unknown][]): Reply {
  const uses = calls.map(([name, input], index) => ({ type: "tool_use", id: `toolu_${index}`, name, input }));

  return blocks([{ type: "thinking", thinking: "Let me try.", signature: "c2ln" }, ...uses], "tool_use");
}

export function failure(status: number, type: string, message: string, headers = {}, error_code?: string): Reply {
  return respondWith(
    status,
    { type: "error", error: { type, message, details: error_code && { error_code } } },
    headers,
  );
}

/** The start of a reply, followed by these events and no end. */
export function brokenOff(after: any[], ending: "end" | "drop" | "hang" = "end"): Reply {
  const events = eventsOf({ content: [{ type: "text", text: '{"code": "def' }], stop_reason: null });

  return streaming(sse([...events.slice(0, 3), ...after]), ending);
}
