import { z } from "zod";
import type { ListedFile } from "../check/files.js";
import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { parseFields } from "../input/fields.js";
import { prepareEngine } from "../run/engine.js";
import { openSandbox } from "../sandbox/docker/docker-sandbox.js";
import { imageOf } from "../sandbox/image-spec.js";
import { SandboxFault } from "../sandbox/sandbox.js";
import type { CommandResult } from "../session/command.js";
import { LiveSession } from "../session/session.js";
import { sessionSettings, specOfSession, USUAL_LIFETIME } from "../session/settings.js";
import { type CommandOptions, readCommandOptions, readSessionOptions, type SessionOptions } from "./options/session.js";

/** A sandbox that lasts between commands. Once it has ended, each method but `close` rejects with a SessionEnded. */
export interface Session {
  /** Resolves however the command ends. Commands run one at a time, in order. */
  exec(code: string, options?: CommandOptions): Promise<CommandResult>;
  readFile(path: string): Promise<Buffer>;
  writeFile(path: string, content: string | Uint8Array): Promise<void>;
  listFiles(): Promise<ListedFile[]>;
  /** Resolves once its container is gone. */
  close(): Promise<void>;
  [Symbol.asyncDispose](): Promise<void>;
}

const MOST_OPEN = 64;

const Content = z.union([z.string(), z.instanceof(Uint8Array)], "must be text or bytes");

let open = 0;

/** Opens a session on this machine's engine. Aborting the signal closes it. */
export async function session(options: SessionOptions = {}): Promise<Session> {
  const read = readSessionOptions(options);
  const { signal } = read;
  const settings = { ...sessionSettings(read), lifetime: read.lifetime ?? USUAL_LIFETIME };

  const spec = specOfSession(settings);
  const { engine, runtime, images } = await prepareEngine(read, [spec], runtimeIn(read));
  if (open >= MOST_OPEN) throw new TillgreenError(`This process has ${MOST_OPEN} sessions open. Close one first.`);

  const sandbox = openSandbox(engine, runtime);
  const abort = (): void => live.end("its signal was aborted");
  let closed: Promise<void> | undefined;

  const onEnd = (): void => {
    open -= 1;
    signal?.removeEventListener("abort", abort);
    closed = sandbox.close();
  };

  open += 1;
  const live = await LiveSession.open(sandbox, { image: imageOf(spec, images), settings, onEnd }, signal).catch(
    async (error: unknown) => {
      onEnd();
      await closed;

      throw explained(error);
    },
  );
  signal?.addEventListener("abort", abort);

  const close = async (): Promise<void> => {
    live.end("it was closed");
    await closed;
  };
  const text = (given: unknown, what: string): string => parseFields(z.string(), given, () => what);

  return {
    async exec(code, given = {}) {
      const { signal: stop, ...command } = readCommandOptions(given);

      return live
        .exec({ ...command, code: text(code, "code") }, stop)
        .catch((error: unknown) => Promise.reject(explained(error)));
    },
    readFile: async (path) => live.readFile(text(path, "path")),
    writeFile: async (path, content) =>
      live.writeFile(text(path, "path"), Buffer.from(parseFields(Content, content, () => "content"))),
    listFiles: () => live.listFiles(),
    close,
    [Symbol.asyncDispose]: close,
  };
}

function explained(error: unknown): unknown {
  return error instanceof SandboxFault
    ? new TillgreenError(`The sandbox failed: ${error.message}. Try again.`, { cause: error })
    : error;
}
