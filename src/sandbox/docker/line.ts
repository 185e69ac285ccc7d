import { z } from "zod";

// The host's end of the line to the supervisor. sandbox-images/supervisor/line.go describes the format.

const Exit = z.object({ code: z.number(), signal: z.number() }).nullable();

const About = z.object({ check: z.string() });

const Header = z.discriminatedUnion("type", [
  About.extend({
    type: z.literal("output"),
    role: z.enum(["candidate", "tests"]),
    channel: z.enum(["stdout", "stderr", "report", "file"]),
    path: z.string().optional(),
  }),
  About.extend({ type: z.enum(["started", "want_input", "ping"]) }),
  About.extend({ type: z.literal("fault"), reason: z.string(), missing: z.boolean().optional() }),
  About.extend({ type: z.literal("scrubbed"), clean: z.boolean().default(false) }),
  About.extend({
    type: z.literal("end"),
    more: z.boolean().optional(),
    ending: z.object({
      limit: z.enum(["", "memory", "output", "time"]).transform((limit) => limit || null),
      candidate: Exit,
      tests: Exit,
      seconds: z.number(),
      memory: z.number(),
      files_read: z.boolean(),
      out_of_processes: z.boolean(),
      starved: z.boolean(),
      problem: z.enum(["missing", "not_plain", "too_large", "no_room", "denied", "no_program"]).optional(),
      kernel_lost: z.boolean().optional(),
      others_ended: z.boolean().optional(),
    }),
  }),
]);

export type Message = z.infer<typeof Header> & { body: Buffer };

const PREFIX_BYTES = 8;
const DOCKER_STDOUT = 1;

/** The supervisor's messages are a fraction of this. */
const LARGEST_MESSAGE = 1024 * 1024;

export function encodeMessage(header: object, body: Uint8Array): Buffer {
  const encoded = Buffer.from(JSON.stringify(header));
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(encoded.length, 0);
  prefix.writeUInt32BE(body.length, 4);

  return Buffer.concat([prefix, encoded, body]);
}

/** The supervisor's messages in a stream attached to its container. What it writes to stderr goes to `onStderr`. */
export async function* readMessages(
  attached: AsyncIterable<Buffer>,
  onStderr: (text: string) => void,
): AsyncGenerator<Message> {
  const read = stdoutOf(onStderr);
  const messages = splitter((prefix) => prefix.readUInt32BE(0) + prefix.readUInt32BE(4));

  for await (const bytes of attached) yield* messages(read(bytes)).map(decodeMessage);
}

/** Returns a function that takes an attached stream's bytes as they come, and gives back those of stdout. */
export function stdoutOf(onStderr: (text: string) => void = () => {}): (bytes: Buffer) => Buffer {
  const frames = splitter((prefix) => prefix.readUInt32BE(4));

  return (bytes) => {
    const pieces: Buffer[] = [];
    for (const frame of frames(bytes)) {
      if (frame[0] === DOCKER_STDOUT) pieces.push(frame.subarray(PREFIX_BYTES));
      else onStderr(frame.toString("utf8", PREFIX_BYTES));
    }
    return Buffer.concat(pieces);
  };
}

function decodeMessage(message: Buffer): Message {
  const bodyStart = PREFIX_BYTES + message.readUInt32BE(0);
  const header = Header.parse(JSON.parse(message.toString("utf8", PREFIX_BYTES, bodyStart)));

  return { ...header, body: message.subarray(bodyStart) };
}

/** Returns a function that takes bytes as they come and gives back the frames that they complete. */
function splitter(lengthAfter: (prefix: Buffer) => number): (bytes: Buffer) => Buffer[] {
  let pending: Buffer = Buffer.alloc(0);

  return (bytes) => {
    pending = pending.length === 0 ? bytes : Buffer.concat([pending, bytes]);
    const frames: Buffer[] = [];

    while (pending.length >= PREFIX_BYTES) {
      const length = PREFIX_BYTES + lengthAfter(pending);
      if (length > LARGEST_MESSAGE) throw new RangeError(`a frame claims to be ${length} bytes long`);
      if (pending.length < length) break;

      frames.push(pending.subarray(0, length));
      pending = pending.subarray(length);
    }

    return frames;
  };
}
