import { showSize } from "../input/quantity.js";
import { Refusal } from "./refusal.js";

/** How many of the largest bodies may be in memory at once. */
const LARGEST_BODIES = 16;

/** An upload that brings less than this in this time has stalled. */
const LEAST_PROGRESS = { bytes: 16 * 1024, seconds: 10 };

export interface Bounds {
  maxBody: number;
  maxWaiting: number;
}

/** Bounds the requests that have a body: the bytes of all of them, and how many wait once theirs has arrived. */
export class Uploads {
  private bytes = 0;
  private waiting = 0;

  constructor(private readonly bounds: Bounds) {}

  /** Reads a request's body, which counts against the bounds until `handle` is done with it. */
  async admit<Value>(request: Request, handle: (body: Buffer) => Promise<Value>): Promise<Value> {
    const { maxBody } = this.bounds;
    const pieces: Uint8Array[] = [];
    let held = 0;

    this.assertRoomToWait();
    if (Number(request.headers.get("content-length")) > maxBody) throw tooLarge(maxBody);

    try {
      for await (const piece of piecesOf(request)) {
        if (held + piece.length > maxBody) throw tooLarge(maxBody);
        if (this.bytes + piece.length > LARGEST_BODIES * maxBody) throw tooManyBytes(maxBody);

        held += piece.length;
        this.bytes += piece.length;
        pieces.push(piece);
      }

      this.assertRoomToWait();
      this.waiting += 1;
      return await handle(Buffer.concat(pieces.splice(0))).finally(() => (this.waiting -= 1));
    } finally {
      this.bytes -= held;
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
    `A body may have up to ${showSize(maxBody)} (--max-body). Send fewer tasks or samples.`,
  );
}

function tooManyBytes(maxBody: number): Refusal {
  const most = showSize(LARGEST_BODIES * maxBody);

  return new Refusal("too_busy", `The bodies of other requests already take ${most}. Try again soon.`);
}
