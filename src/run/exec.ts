import { compile } from "../check/compile.js";
import { commandFor, saysOutOfMemory } from "../check/languages/languages.js";
import { NO_ENDING, type Ending, type Programs, type Sandbox } from "../sandbox/sandbox.js";
import { TillgreenError } from "../task/errors.js";
import { imageOf, needsHostsFile, problemWithPackages, specOfProgram } from "../task/image-spec.js";
import { DEFAULT_LIMITS, withLimits } from "../task/limits.js";
import { prepareEngine, withSandbox } from "./engine.js";
import { readProgram, type ExecSource } from "./exec-files.js";
import { readExecOptions, type ExecOptions } from "./options.js";
import { runtimeIn } from "./settings.js";

export interface ExecResult {
  stdout: string;
  stderr: string;

  /** The program's own, 128 plus the signal that killed it, 124 if it hit a limit, or 125 if it does not compile. */
  exit_code: number;
  limit: "timeout" | "memory" | "output" | null;

  /** Present if it does not compile. `stderr` then holds the compiler's messages. */
  compile_error?: true;

  /** The time charged, and the peak memory of its largest process in bytes. */
  seconds: number;
  memory: number;
}

const AT_A_LIMIT = 124;
const NOT_RUN = 125;

/** Runs one untrusted program, from a file or as text. It rejects only if there was no way to try. */
export async function exec(source: ExecSource, options: ExecOptions = {}): Promise<ExecResult> {
  const read = readExecOptions(options);
  const { signal, stdin, args = [] } = read;

  const limits = withLimits(DEFAULT_LIMITS, read);
  const { language, files } = readProgram(source, read);

  const badPackages = problemWithPackages(language, read.packages ?? []);
  if (badPackages) throw new TillgreenError(`--package: ${badPackages}.`);

  const spec = specOfProgram(language, read.image, read.packages);
  const ready = await prepareEngine(read, [spec], runtimeIn(read));
  const enclosure = { image: imageOf(spec, ready.images), limits, hostsFile: needsHostsFile(spec) };

  const output: Record<"stdout" | "stderr", Buffer[]> = { stdout: [], stderr: [] };
  const onOutput: Programs["onOutput"] = (_role, channel, bytes) => {
    if (channel !== "stdout" && channel !== "stderr") return;

    output[channel].push(bytes);
    read.onOutput?.(channel, bytes);
  };

  const compileAndRun = async (sandbox: Sandbox): Promise<Ending | undefined> => {
    const compiled = await compile(sandbox, { image: enclosure.image, language, files }, signal);
    if ("errors" in compiled) {
      onOutput("candidate", "stderr", Buffer.from(compiled.errors));
      return undefined;
    }

    const { argv, env } = commandFor(language, compiled.files[0].path, limits);
    const candidate = { argv: [...argv, ...args], env, files: compiled.files, reportBytes: 0 };
    const input = typeof stdin === "string" || stdin instanceof Uint8Array ? [Buffer.from(stdin)] : stdin;

    return sandbox.execute({ ...enclosure, candidate, input, onOutput }, signal);
  };

  const ending = await withSandbox(ready, compileAndRun, (fault) => `The program could not be run: ${fault}.`);
  const { candidate, seconds, memory } = ending ?? NO_ENDING;

  const stderr = Buffer.concat(output.stderr).toString();
  const limit = ending?.limit ?? (candidate?.code && saysOutOfMemory(language, stderr) ? "memory" : null);

  return {
    stdout: Buffer.concat(output.stdout).toString(),
    stderr,
    exit_code: limit ? AT_A_LIMIT : (candidate?.code ?? NOT_RUN),
    limit: limit === "time" ? "timeout" : limit,
    ...(!ending && { compile_error: true }),
    seconds: Number(seconds.toFixed(3)),
    memory,
  };
}
