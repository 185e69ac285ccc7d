import { randomUUID } from "node:crypto";
import type { Duplex } from "node:stream";
import { TillgreenError } from "../../errors.js";
import type { Limits } from "../limits.js";
import {
  LARGEST_PIECE,
  SandboxFault,
  Starved,
  type Action,
  type ActionEnding,
  type WarmStart,
  type Command,
  type ContainerSpec,
  type Ending,
  type Programs,
  type Role,
  type SandboxFile,
} from "../sandbox.js";
import { encodeMessage, readMessages, type Message } from "./line.js";
import { PLACES } from "./restrictions.js";
import { tarOf } from "./tar.js";

/** Most programs end by themselves before this, and are spared the message. */
const HURRY_AFTER_MS = 25;

/** An execution is stopped at this many times its limit, or on a busy machine at up to twice as many. */
const WALL_CLOCK_FACTOR = 5;

/** A limit of a few milliseconds must not expire while the programs are still being started. */
const SHORTEST_WALL_SECONDS = 1;

/** Room for the images that a kernel may send, in base64. */
const KERNEL_REPLY_BYTES = 12 * 2 ** 20;

export function wallSeconds(limits: Limits): number {
  return Math.max(limits.timeout * WALL_CLOCK_FACTOR, SHORTEST_WALL_SECONDS);
}

/** The connection closed before the supervisor's closing message. */
export interface Disconnected {
  stderr: string;
}

/** Has the supervisor of an attached container run executions, one at a time. */
export class SupervisorClient {
  private hurry: NodeJS.Timeout | undefined;
  private readonly messages: AsyncGenerator<Message>;
  private readonly disconnected: Disconnected = { stderr: "" };

  constructor(
    private readonly attached: Duplex,
    private readonly container: Pick<ContainerSpec, "isReused" | "home"> = {},
  ) {
    this.messages = readMessages(untilClosed(attached), (text) => {
      this.disconnected.stderr = (this.disconnected.stderr + text).slice(0, 500);
    });
  }

  /** There is no reply. Any failure is reported later, when the programs are to run. */
  standBy({ candidate, tests, startsMany }: WarmStart): void {
    const plan = {
      start: candidate.start,
      many_forks: this.container.isReused || startsMany,
      candidate: placed("candidate", candidate, 1, this.container.home),
      tests: tests && placed("tests", tests, 1),
    };

    this.send({ type: "stand_by", plan });
  }

  async run(programs: Programs, limits: Limits, onStart: () => void): Promise<Ending | Disconnected> {
    const check = randomUUID();
    const send = (header: object, body?: Uint8Array): void => this.send({ check, ...header }, body);

    const hurry = (): void => {
      this.hurry = undefined;
      send({ type: "hurry" });
    };

    let isStopping = false;
    const stopIfAsked = (): void => {
      if (!isStopping && (isStopping = programs.isToStop?.() ?? false)) send({ type: "stop" });
    };

    await this.sendPrograms(check, programs, limits);
    const input = streamedPieces(programs.input instanceof Uint8Array ? [] : (programs.input ?? []));

    for (let next = await this.messages.next(); !next.done; next = await this.messages.next()) {
      const message = next.value;
      if (message.check !== check) throw new SandboxFault("the supervisor spoke of another check");

      switch (message.type) {
        case "started":
          onStart();
          break;

        case "output":
          programs.onOutput(message.role, message.channel, message.body, message.path);
          stopIfAsked();
          if (programs.isToHurry?.()) this.hurry ??= setTimeout(hurry, HURRY_AFTER_MS).unref();
          break;

        // Not awaited: output must flow while the input is slow to come. Input that fails has ended.
        case "want_input":
          input.next().then(
            ({ value }) => send({ type: "input" }, value),
            () => send({ type: "input" }),
          );
          break;

        case "ping":
          send({ type: "pong" });
          break;

        case "fault":
          if (message.missing) throw new TillgreenError(`The image has ${message.reason}. Name one that has.`);
          throw new SandboxFault(`the supervisor failed: ${message.reason}\n${this.disconnected.stderr}`.trim());

        case "end": {
          clearTimeout(this.hurry);
          this.hurry = undefined;

          const { starved, ...ending } = message.ending;

          if (message.more) {
            programs.repeats?.onEnding(ending);
            stopIfAsked();
            break;
          }
          if (!starved || isStopping) return ending;

          throw new Starved(
            `the machine was too busy: after waiting for ${wallSeconds(limits)} s, the program had got ${ending.seconds.toFixed(2)} s ` +
              `of its ${limits.timeout} s`,
          );
        }

        case "scrubbed":
          throw new SandboxFault("the supervisor spoke out of turn");
      }
    }

    return this.disconnected;
  }

  async act(action: Action, limits: Limits, signal?: AbortSignal): Promise<ActionEnding | Disconnected> {
    const check = randomUUID();
    const stop = (): void => this.send({ check, type: "stop" });

    const body =
      action.type === "command" ? Buffer.from(action.code) : action.type === "put" ? action.content : undefined;
    this.send({ check, type: "act", plan: planOfAction(action, limits, this.container.home) }, body);
    signal?.addEventListener("abort", stop);
    if (signal?.aborted) stop();

    try {
      for (let next = await this.messages.next(); !next.done; next = await this.messages.next()) {
        const message = next.value;

        if (message.check === check && message.type === "end") return message.ending;
        if (message.type === "fault") throw new SandboxFault(`the supervisor failed: ${message.reason}`);
        if (message.check !== check || message.type !== "output")
          throw new SandboxFault("the supervisor spoke out of turn");

        action.onOutput?.(message.role, message.channel, message.body, message.path);
      }

      return this.disconnected;
    } finally {
      signal?.removeEventListener("abort", stop);
    }
  }

  async scrub(switching: boolean): Promise<boolean> {
    const check = randomUUID();
    this.send({ check, type: "scrub", switching });

    const next = await this.messages.next();
    return !next.done && next.value.check === check && next.value.type === "scrubbed" && next.value.clean;
  }

  /** Sends all in one write, since every write wakes three processes on its way to the supervisor. */
  private async sendPrograms(check: string, programs: Programs, limits: Limits): Promise<void> {
    const { fixed, candidate, tests, input, repeats } = programs;
    const files = [...under("fixed", fixed), ...under("candidate", candidate.files), ...under("tests", tests?.files)];
    const archive = await tarOf(files);

    const { isReused, home } = this.container;
    const plan = { ...planOf(programs, limits, home), many_forks: isReused || programs.startsMany };

    this.attached.cork();
    this.send({ check, type: "run", plan }, archive);

    for (const bytes of input instanceof Uint8Array ? [input, ...(repeats?.inputs ?? [])] : []) {
      for (const piece of piecesOf(bytes)) this.send({ check, type: "input" }, piece);
      this.send({ check, type: "input" });
    }
    this.attached.uncork();
  }

  private send(header: object, body: Uint8Array = Buffer.alloc(0)): void {
    this.attached.write(encodeMessage(header, body));
  }
}

/** A connection that breaks has ended like any other. The engine is asked why. */
async function* untilClosed(attached: Duplex): AsyncGenerator<Buffer> {
  try {
    yield* attached;
  } catch {
    return;
  }
}

function planOf({ candidate, tests, input, repeats, collect, laps }: Programs, limits: Limits, home?: string): object {
  return {
    start: candidate.start,
    candidate: placed("candidate", candidate, candidate.reportBytes, home),
    tests: tests && placed("tests", tests, tests.reportBytes),
    input: input && (input instanceof Uint8Array ? "file" : "stream"),
    repeats: repeats?.inputs.length,
    collect,
    laps,
    seconds: limits.timeout,
    wall_seconds: wallSeconds(limits),
    cpus: limits.cpus,
    output_bytes: limits.output,
  };
}

function planOfAction(action: Action, limits: Limits, home?: string): object {
  // An action on files runs no program. This placeholder only gives the supervisor the user and the folder.
  const program: Command = "program" in action ? action.program : { argv: ["./none"], env: [] };
  const timeout = action.type === "command" ? action.timeout : limits.timeout;

  return {
    action: action.type,
    start: program.start,
    candidate: placed("candidate", program, program.start === "kernel" ? KERNEL_REPLY_BYTES : 0, home),
    ...("path" in action && { path: action.path }),
    mode: action.type === "put" && action.executable ? 0o755 : 0o644,
    seconds: timeout,
    wall_seconds: wallSeconds({ ...limits, timeout }),
    cpus: limits.cpus,
    output_bytes: action.type === "get" ? action.bytes : limits.output,
  };
}

function placed(role: Role, { argv, env }: Command, reportBytes: number, home = PLACES[role].home): object {
  const { user, tmp } = PLACES[role];

  return {
    argv,
    env: [`HOME=${home}`, `TMPDIR=${tmp}`, `USER=${role}`, "LANG=C.UTF-8", ...env],
    user,
    folder: home,
    temp: tmp,
    report_bytes: reportBytes,
  };
}

function under(folder: string, files: readonly SandboxFile[] = []): SandboxFile[] {
  return files.map((file) => ({ ...file, path: `${folder}/${file.path}` }));
}

/** No piece is empty, since an empty one marks the end of the input. */
function* piecesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let start = 0; start < bytes.length; start += LARGEST_PIECE) yield bytes.subarray(start, start + LARGEST_PIECE);
}

async function* streamedPieces(
  input: AsyncIterable<Uint8Array> | Iterable<Uint8Array>,
): AsyncGenerator<Uint8Array, undefined> {
  for await (const bytes of input) yield* piecesOf(bytes);
}
