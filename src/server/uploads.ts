import { EventEmitter, once } from "node:events";
import { showSize } from "../input/quantity.js";
import { Refusal } from "./refusal.js";

/** How many of the largest bodies may be in memory at once. */
const LARGEST_BODIES = 16;

/** An upload that brings less than this in this time has stalled. */
const LEAST_PROGRESS = { bytes: 16 * 1024, seconds: 10 };

/** Less than any client of /run_code waits. */
const LONGEST_WAIT_FOR_ROOM_MS = 9000;

export interface Bounds {
  maxBody: number;
  maxWaiting: number;
}

/** Bounds the requests that have a body: the bytes of all of them, and how many wait once theirs has arrived. */
export class Uploads {
  private bytes = 0;
  private waiting = 0;
  private readonly events = new EventEmitter().setMaxListeners(0);

  constructor(private readonly bounds: Bounds) {}

  /** Reads a request's body, which counts against the bounds until `handle` is done with it. */
  async admit<Value>(request: Request, handle: (body: Buffer) => Promise<Value>): Promise<Value> {
    this.assertRoomToWait();

    return this.read(request, 0, (body) => {
      this.assertRoomToWait();
      this.waiting += 1;

      return handle(body).finally(() => (this.waiting -= 1));
    });
  }

  /** The same for a request of which any number may wait. It also waits for room for its body, for a while. */
  async admitWhenRoom<Value>(request: Request, handle: (body: Buffer) => Promise<Value>): Promise<Value> {
    const { maxBody } = this.bounds;
    const length = Math.min(Number(request.headers.get("content-length")), maxBody);
    let signal: AbortSignal | undefined;

    while (this.bytes + length > LARGEST_BODIES * maxBody) {
      signal ??= AbortSignal.timeout(LONGEST_WAIT_FOR_ROOM_MS);

      await once(this.events, "freed", { signal }).catch(() => Promise.reject(tooManyBytes(maxBody)));
    }

    return this.read(request, length, handle);
  }

  /** `reserved` bytes count from the start. */
  private async read<Value>(
    request: Request,
    reserved: number,
    handle: (body: Buffer) => Promise<Value>,
  ): Promise<Value> {
    const { maxBody } = this.bounds;
    const pieces: Uint8Array[] = [];
    let [held, received] = [reserved, 0];

    if (Number(request.headers.get("content-length")) > maxBody) throw tooLarge(maxBody);
    this.bytes += reserved;

    try {
      for await (const piece of piecesOf(request)) {
        received += piece.length;
        const more = Math.max(0, received - held);

        if (received > maxBody) throw tooLarge(maxBody);
        if (this.bytes + more > LARGEST_BODIES * maxBody) throw tooManyBytes(maxBody);

        held += more;
        this.bytes += more;
        pieces.push(piece);
      }

      return await handle(Buffer.concat(pieces.splice(0)));
    } finally {
      this.bytes -= held;
      this.events.emit("freed");
    }
  }

  private assertRoomToWait(): void {
    const { maxWaiting } = this.bounds;
    if (this.waiting < maxWaiting) return;

    throw new Refusal("too_busy", `${maxWaiting} requests are already waiting (--max-waiting). Try again soon.`);
  }
}

export function hungUp(): Refusal {
  return new Refusal("hung_up", "The client hung up.");
}

/** The body is not cancelled after a refusal, which would end the connection before the answer is sent. */
async function* piecesOf({ body }: Request): AsyncGenerator<Uint8Array> {
  if (!body) return;

  const reader = body.getReader();
  let [sinceTimer, hasStalled] = [0, false];

  // Letting go of the body ends the read that waits for it.
  const timer = setTimeout(() => {
    hasStalled = true;
    reader.releaseLock();
  }, LEAST_PROGRESS.seconds * 1000);

  try {
    for (let read = await reader.read(); !read.done; read = await reader.read()) {
      sinceTimer += read.value.length;

      if (sinceTimer >= LEAST_PROGRESS.bytes) {
        sinceTimer = 0;
        timer.refresh();
      }

      yield read.value;
    }
  } catch {
    throw hasStalled ? new Refusal("stalled", "The body came too slowly. Send the request again.") : hungUp();
  } finally {
    clearTimeout(timer);
  }
}

function tooLarge(maxBody: number): Refusal {
  return new Refusal(
    "too_large",
    `A body may have up to ${showSize(maxBody)} (--max-body). Send less at once, or raise that.`,
  );
}

function tooManyBytes(maxBody: number): Refusal {
  const most = showSize(LARGEST_BODIES * maxBody);

  return new Refusal("too_busy", `The bodies of other requests already take ${most}. Try again soon.`);
}
