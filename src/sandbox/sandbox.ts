import { messageOf, TillgreenError } from "../errors.js";
import type { Limits } from "./limits.js";

export type Role = "candidate" | "tests";

/** "file" carries each collected file in pieces, with its path, and an empty piece after it. */
export type Channel = "stdout" | "stderr" | "report" | "file";

export interface SandboxFile {
  path: string;
  content: string | Buffer;
  executable?: boolean;
}

export interface Command {
  argv: string[];
  env: string[];

  /**
   * How it is started before its files are there, if it can be. With "fork", this command is a parent that forks the
   * candidate and the tests. With "wait", it reads a byte from its report socket first, and takes no input. With
   * "kernel", it lives on in a session and gets each command on that socket.
   */
  start?: "fork" | "wait" | "kernel";
}

/** What is known of an execution ahead of it. */
export interface WarmStart {
  candidate: Command;
  tests?: Command;

  /** The candidate can read the tests. Its container then never serves programs that keep the two apart. */
  exposesTests?: boolean;

  /** The candidate is started many times. Then, as in a reused container, a fork parent imports what it is likely to need. */
  startsMany?: boolean;
}

export interface Program extends Command {
  /** Written to the program's own folder, which is also where it starts. */
  files: SandboxFile[];

  /** How much it may write to its report socket, descriptor 3. With 0 it gets none. */
  reportBytes: number;
}

/** What a container is made of. */
export interface ContainerSpec {
  image: string;
  limits: Limits;

  /** Gives it an /etc/hosts, which doubles the time that it takes to start. Our Python and Node images need none. */
  hostsFile?: boolean;

  /** The candidate's folder, if not the usual one. Whatever the image has there is hidden. */
  home?: string;

  /** The engine removes it when it ends, so nothing is left of it even if its owner is killed. */
  removesItself?: boolean;

  /** It may serve many checks. */
  isReused?: boolean;
}

/** What runs in one. The limits on time and output are for each. */
export interface Programs extends WarmStart {
  candidate: Program;

  /** If there are tests, the two share a socket on descriptor 4, and the tests' end is the execution's. */
  tests?: Program;

  /** Files in the candidate's folder that it can read, but not change, move or remove. */
  fixed?: SandboxFile[];

  /** Afterwards, sends the files with this suffix that the candidate has just written, or its files at these paths, up to so many bytes in all. */
  collect?: ({ suffix: string } | { paths: readonly string[] }) & { bytes: number };

  /**
   * The candidate's standard input. Bytes become a file, which is there before the clock starts and takes up memory.
   * A stream feeds a pipe. Without either, it is /dev/null.
   */
  input?: Uint8Array | AsyncIterable<Uint8Array>;

  /**
   * Starts the candidate again for each of these further inputs, until it meets a limit. `onEnding` gets each Ending that
   * another follows, and the last is the execution's. With these, no input may be larger than LARGEST_PIECE.
   */
  repeats?: { inputs: readonly Uint8Array[]; onEnding: (ending: Ending) => void };

  /**
   * Applies the time limit to each lap instead of the whole execution. A lap ends with each line in the report of the
   * tests, or else of the candidate. Once `seconds` are spent in all, the current lap is the last. The Ending's time is
   * that of the longest lap.
   */
  laps?: { seconds: number };

  onOutput: (role: Role, channel: Channel, bytes: Buffer, path?: string) => void;

  /** Called after each output. Each time it returns true, the programs are given only a tenth of their time limit from then. */
  isToHurry?: () => boolean;

  /** Called after each output and each repeat. If it returns true, the programs are soon killed, and their Ending means nothing. */
  isToStop?: () => boolean;
}

/** Input is sent in pieces of at most this many bytes, since each sits in the container's memory. */
export const LARGEST_PIECE = 256 * 1024;

export type Execution = ContainerSpec & Programs;

export interface Exit {
  code: number;

  /** 0 unless a signal ended the process. */
  signal: number;
}

/** How an execution ended, as the supervisor or the engine saw it. None of it is reported by the candidate. */
export interface Ending {
  limit: "memory" | "output" | "time" | null;
  candidate: Exit | null;
  tests: Exit | null;
  seconds: number;
  memory: number;

  /** Whether anything read one of the candidate's files. */
  files_read: boolean;

  /** Whether the limit on processes and threads refused one. */
  out_of_processes: boolean;
}

/** A use of a container that leaves its processes and files as they are. A `path` is within the candidate's folder. */
export type Action = { onOutput?: Programs["onOutput"] } & (
  | { type: "open"; program: Command }
  /** A kernel is sent the code, and answers with one line. Any other program can read it from descriptor 4. */
  | { type: "command"; program: Command; code: string; timeout: number }
  /** Sends one piece of output for each plain file, which holds its size in decimal digits. */
  | { type: "list" }
  | { type: "get"; path: string; bytes: number }
  | { type: "put"; path: string; content: Uint8Array; executable?: boolean }
);

export interface ActionEnding extends Ending {
  problem?: "missing" | "not_plain" | "too_large" | "no_room" | "denied" | "no_program";
  /** A session's kernel has ended since the last command, and processes besides the command's were killed. */
  kernel_lost?: boolean;
  others_ended?: boolean;
}

/** Does one action at a time. Aborting the signal stops a command as a limit would. It throws as a sandbox does. */
export type Act = (action: Action, signal?: AbortSignal) => Promise<ActionEnding>;

/** A container that lives until it is closed. */
export interface OpenContainer {
  act: Act;
  close(): void;
}

/** No program is known to have ended. */
export const NO_ENDING: Ending = {
  limit: null,
  candidate: null,
  tests: null,
  seconds: 0,
  memory: 0,
  files_read: false,
  out_of_processes: false,
};

export const OUT_OF_MEMORY: Ending = { ...NO_ENDING, limit: "memory" };

/** The sandbox failed, so nothing is known about the candidate. Trying again may help. */
export class SandboxFault extends Error {
  override name = "SandboxFault";

  constructor(
    message: string,
    /** The container ended after the candidate started, with no closing message, on a healthy engine. */
    readonly vanished = false,
  ) {
    super(message);
  }
}

/** A sandbox throws only these two kinds. Any other error, such as the engine's, becomes a fault. */
export function asSandboxError(error: unknown): SandboxFault | TillgreenError {
  if (error instanceof SandboxFault || error instanceof TillgreenError) return error;

  return new SandboxFault(`the sandbox failed: ${messageOf(error).trim()}`);
}

/** The programs met the wall-clock stop within their limit, because the machine kept them waiting. */
export class Starved extends SandboxFault {}

/** Tests met a limit before any candidate ran. That is no verdict, and the same limits will give the same again. */
export class TestsTooLarge extends SandboxFault {}

/** Something of the task's own is at fault. That is no verdict on the candidate, and trying again would give the same. */
export class TaskUnusable extends SandboxFault {}

export class CheckerFailed extends TaskUnusable {
  /** `said` is what it printed, which may quote its case. */
  constructor(
    readonly what: string,
    readonly said = "",
  ) {
    super(`the task's checker ${what}${said && `: ${said}`}`);
  }
}

export interface Sandbox {
  /**
   * Does work that uses this sandbox, once there is room for it. If it is starved, fewer run at once and it starts
   * again. It throws Starved only if that happened while it ran alone.
   */
  schedule<Value>(work: () => Promise<Value>, signal?: AbortSignal): Promise<Value>;

  /**
   * Runs programs in a container that holds nothing else. Whatever they do is an Ending. It throws a SandboxFault if the sandbox
   * failed, a TillgreenError if trying again cannot help, and the signal's reason if it was aborted.
   */
  execute(execution: Execution, signal?: AbortSignal): Promise<Ending>;

  /**
   * Lends one container for several executions in turn, and throws as `execute` does. No process outlives its
   * execution, but files do, except into the first one that exposes tests. After an Ending with a limit, the container may be gone.
   */
  withContainer<Value>(
    containerSpec: ContainerSpec,
    use: (execute: (programs: Programs) => Promise<Ending>, act: Act) => Promise<Value>,
    signal?: AbortSignal,
  ): Promise<Value>;

  /** Gives a container that has served nothing, and will serve nothing else. It starts the program if that is a kernel. */
  open(containerSpec: ContainerSpec, program: Command, signal?: AbortSignal): Promise<OpenContainer>;
}
