// The socket between the tests and the candidate. A frame is a 32-bit length and JSON.
//
// It is read in two ways: by the event loop while a process is idle, and by blocking while a call waits for its answer.

import { readSync, writeSync } from "node:fs";
import { Socket } from "node:net";
import { WIRE_DESCRIPTOR } from "./host.js";

const LARGEST_FRAME = 256 * 1024 * 1024;
const PREFIX_BYTES = 4;

export type Fate = "closed" | "broken";

export class Wire {
  readonly socket: Socket;

  private readonly scratch = Buffer.allocUnsafe(64 * 1024);
  private readonly pause = new Int32Array(new SharedArrayBuffer(4));
  private pieces: Buffer[] = [];
  private buffered = 0;

  /** `onIdleFrames` is called when bytes have come while nothing was waiting. `abandon` ends the process. */
  constructor(
    onIdleFrames: () => void,
    private readonly abandon: (why: Fate) => never,
  ) {
    const callback = (count: number): boolean => {
      this.keep(count);
      onIdleFrames();
      return true;
    };

    const options = {
      fd: WIRE_DESCRIPTOR,
      readable: true,
      writable: false,
      onread: { buffer: this.scratch, callback },
    };
    this.socket = new Socket(options).on("error", () => abandon("closed")).on("end", () => abandon("closed"));
  }

  send(message: unknown[]): void {
    const payload = JSON.stringify(message);
    const length = Buffer.byteLength(payload);
    if (length > LARGEST_FRAME) throw new RangeError(`${length} bytes are too many to pass between tests and solution`);

    const frame = Buffer.allocUnsafe(PREFIX_BYTES + length);
    frame.writeUInt32BE(length);
    frame.write(payload, PREFIX_BYTES);

    for (let written = 0; written < frame.length;) {
      const count = this.attempt(() => writeSync(WIRE_DESCRIPTOR, frame, written));
      written += count ?? 0;

      // The other side may be sending too, and then neither could finish unless it also read.
      if (count === undefined && !this.read()) Atomics.wait(this.pause, 0, 0, 0.2);
    }
  }

  /** The next message, if the whole of it has arrived. */
  take(): unknown {
    if (this.buffered < PREFIX_BYTES) return undefined;
    if ((this.pieces[0]?.length ?? 0) < PREFIX_BYTES) this.pieces = [Buffer.concat(this.pieces)];

    const end = PREFIX_BYTES + (this.pieces[0]?.readUInt32BE() ?? 0);
    if (end > PREFIX_BYTES + LARGEST_FRAME) this.abandon("broken");
    if (this.buffered < end) return undefined;

    const all = this.pieces.length === 1 && this.pieces[0] ? this.pieces[0] : Buffer.concat(this.pieces);
    this.pieces = all.length > end ? [all.subarray(end)] : [];
    this.buffered -= end;

    try {
      return JSON.parse(all.toString("utf8", PREFIX_BYTES, end));
    } catch {
      return this.abandon("broken");
    }
  }

  /** The next message, however long it takes. */
  wait(): unknown {
    for (let message = this.take(); ; message = this.take()) {
      if (message !== undefined) return message;

      this.setBlocking(true);
      this.read();
      this.setBlocking(false);
    }
  }

  /** Returns whether there was anything to read. */
  private read(): boolean {
    const count = this.attempt(() => readSync(WIRE_DESCRIPTOR, this.scratch));
    if (count === 0) this.abandon("closed");

    this.keep(count ?? 0);
    return count !== undefined;
  }

  private keep(count: number): void {
    if (count > 0) this.pieces.push(Buffer.from(this.scratch.subarray(0, count)));
    this.buffered += count;
  }

  /** Gives undefined if the socket is not ready. */
  private attempt(transfer: () => number): number | undefined {
    try {
      return transfer();
    } catch (error) {
      const code = error instanceof Error && "code" in error ? error.code : undefined;

      return code === "EAGAIN" || code === "EINTR" ? undefined : this.abandon(code ? "closed" : "broken");
    }
  }

  /** Node does this for its own stdout, and has no public way to. */
  private setBlocking(blocking: boolean): void {
    Reflect.get(this.socket, "_handle").setBlocking(blocking);
  }
}
