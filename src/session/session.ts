import { listFiles, type ListedFile, pathInFolder, readFile, writeFile } from "../check/files.js";
import { TillgreenError } from "../errors.js";
import { type Language, LANGUAGES } from "../languages/languages.js";
import { needsHostsFile } from "../sandbox/image-spec.js";
import { type Act, type OpenContainer, type Sandbox, SandboxFault } from "../sandbox/sandbox.js";
import { type CommandResult, programOfSession, runCommand, type SessionCommand } from "./command.js";
import { type SessionSettings, specOfSession } from "./settings.js";

/** Calls wait for their turn, and each may hold a file. */
const MOST_WAITING = 64;

/** The session has ended or was lost, and its files with it. */
export class SessionEnded extends TillgreenError {
  /** `why` completes "The session has ended:". */
  constructor(readonly why: string) {
    super(`The session has ended: ${why}. Its files are gone. Open a new one.`);
  }
}

/** One restricted container that lives between commands. It does one thing at a time, in the order of asking. */
export class LiveSession {
  private why: string | undefined;
  private turn: Promise<unknown> = Promise.resolve();
  private waiting = 0;
  private readonly unreportedLosses = new Set<CommandResult["lost"][number]>();
  private readonly timers: { idle: NodeJS.Timeout; life: NodeJS.Timeout };

  private constructor(
    private readonly place: { sandbox: Sandbox; container: OpenContainer; image: string },
    readonly settings: Required<Pick<SessionSettings, "lifetime">> & SessionSettings,
    private readonly onEnd: (why: string) => void,
  ) {
    const { idle_timeout, lifetime } = settings;

    this.timers = {
      idle: setTimeout(
        () => this.waiting === 0 && this.end(`it was not used for ${idle_timeout} s`),
        1000 * idle_timeout,
      ).unref(),
      life: setTimeout(() => this.end(`it reached its lifetime of ${lifetime} s`), 1000 * lifetime).unref(),
    };
  }

  /** It throws as the sandbox does. `onEnd` is told once, however it ends. */
  static async open(
    sandbox: Sandbox,
    { image, settings, onEnd }: { image: string; settings: LiveSession["settings"]; onEnd: (why: string) => void },
    signal?: AbortSignal,
  ): Promise<LiveSession> {
    const { language, limits } = settings;
    const containerSpec = { image, limits, hostsFile: needsHostsFile(specOfSession(settings)) };
    const container = await sandbox.open(containerSpec, programOfSession(language, limits), signal);

    return new LiveSession({ sandbox, container, image }, settings, onEnd);
  }

  async exec(
    given: Omit<SessionCommand, "language" | "timeout"> & { language?: Language; timeout?: number },
    signal?: AbortSignal,
  ): Promise<CommandResult> {
    const { language: own, limits } = this.settings;
    const { language = own, timeout = limits.timeout } = given;

    if (language !== own && language !== "bash") {
      throw new TillgreenError(
        (name) =>
          `${name("language")}: this session runs ${LANGUAGES[own].title} and Bash. Open another for ${LANGUAGES[language].title}.`,
      );
    }

    return this.inTurn(
      (act) =>
        runCommand(
          { ...this.place, act, limits, unreportedLosses: this.unreportedLosses },
          { ...given, language, timeout },
          signal,
        ),
      signal,
    );
  }

  async readFile(path: string, signal?: AbortSignal): Promise<Buffer> {
    return this.inTurn((act) => readFile(act, pathInFolder(path)), signal);
  }

  async writeFile(path: string, content: string | Buffer): Promise<void> {
    return this.inTurn((act) => writeFile(act, { path: pathInFolder(path), content }));
  }

  async listFiles(): Promise<ListedFile[]> {
    return (await this.inTurn(listFiles)).files;
  }

  /** A command that is running ends with it. */
  end(why: string): void {
    if (this.why !== undefined) return;

    this.why = why;
    for (const timer of Object.values(this.timers)) clearTimeout(timer);
    this.place.container.close();
    this.onEnd(why);
  }

  private inTurn<Value>(work: (act: Act) => Promise<Value>, signal?: AbortSignal): Promise<Value> {
    if (this.waiting >= MOST_WAITING)
      throw new TillgreenError(`${MOST_WAITING} calls are waiting for this session. Let some finish first.`);

    const act: Act = (action, stop) =>
      this.place.container.act(action, stop).catch((error: unknown) => {
        if (error instanceof SandboxFault)
          this.end("its container was lost, as when it is removed or all of its memory is held");

        throw this.why === undefined ? error : new SessionEnded(this.why);
      });

    const doWork = async (): Promise<Value> => {
      try {
        if (this.why !== undefined) throw new SessionEnded(this.why);
        signal?.throwIfAborted();

        return await work(act);
      } finally {
        this.waiting -= 1;
        if (this.why === undefined) this.timers.idle.refresh();
      }
    };

    this.waiting += 1;
    const done = this.turn.then(doWork);
    this.turn = done.catch(() => {});

    return done;
  }
}
