import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { LANGUAGES, saysOutOfMemory, type Language } from "../languages/languages.js";
import { withRoomForInput } from "../sandbox/docker/restrictions.js";
import {
  type ContainerSpec,
  type Ending,
  type Program,
  type Programs,
  type Sandbox,
  SandboxFault,
  type SandboxFile,
} from "../sandbox/sandbox.js";
import { compile } from "./compile.js";
import { returnedFiles } from "./files.js";

export interface ProgramRun {
  containerSpec: ContainerSpec;
  language: Language;

  /** The main one first. */
  files: readonly [SandboxFile, ...SandboxFile[]];
  args?: readonly string[];
  stdin?: string | Uint8Array | AsyncIterable<Uint8Array>;
  onOutput?: (stream: "stdout" | "stderr", bytes: Buffer) => void;
  /** Globs of the files to bring back. */
  returnFiles?: readonly string[];
}

export const ExecResult = z.object({
  stdout: z.string(),
  stderr: z.string(),

  /** Present if that stream is not UTF-8, and so is garbled as text. */
  stdout_base64: z.string().optional(),
  stderr_base64: z.string().optional(),

  /** The program's own, 128 plus the signal that killed it, 124 if it hit a limit, or 125 if it does not compile. */
  exit_code: z.number(),
  limit: z.enum(["timeout", "memory", "output"]).nullable(),

  /** Present if the limit on processes and threads refused it one. */
  out_of_processes: z.literal(true).optional(),

  /** Present if it does not compile. `stderr` then holds the compiler's messages. */
  compile_error: z.literal(true).optional(),

  /** The time charged, and the peak memory of its largest process in bytes. */
  seconds: z.number(),
  memory: z.number(),

  /** Present if any were asked for: each file's base64 by its path, and what was left out or not found. */
  files: z.record(z.string(), z.string()).optional(),
  files_missing: z.array(z.string()).optional(),
});
export type ExecResult = z.infer<typeof ExecResult>;

const AT_A_LIMIT = 124;
const NOT_RUN = 125;

/** Compiles and runs one program, with no tests. It throws as the sandbox does. */
export async function runProgram(sandbox: Sandbox, run: ProgramRun, signal?: AbortSignal): Promise<ExecResult> {
  const { containerSpec, language, files, args = [] } = run;
  const compiled = await compile(sandbox, { image: containerSpec.image, language, files }, signal);

  if ("errors" in compiled)
    return { ...notCompiled(compiled.errors, run.onOutput), ...(run.returnFiles && { files: {} }) };

  const { argv, env } = LANGUAGES[language].command(compiled.files[0].path, containerSpec.limits, []);

  return runCompiled(sandbox, run, { argv: [...argv, ...args], env, files: compiled.files, reportBytes: 0 }, signal);
}

export function notCompiled(errors: string, onOutput: ProgramRun["onOutput"]): ExecResult {
  onOutput?.("stderr", Buffer.from(errors));

  return { stdout: "", stderr: errors, exit_code: NOT_RUN, limit: null, compile_error: true, seconds: 0, memory: 0 };
}

/** The files that are wanted of a program, and who gets their pieces. */
export interface Collecting {
  collect?: Programs["collect"];
  onFile?: (path: string, piece: Buffer) => void;
}

export async function runCompiled(
  sandbox: Sandbox,
  run: Omit<ProgramRun, "files" | "args"> & Collecting,
  program: Program,
  signal?: AbortSignal,
): Promise<ExecResult> {
  const { containerSpec, language, stdin, collect } = run;

  const output: Record<"stdout" | "stderr", Buffer[]> = { stdout: [], stderr: [] };
  const onOutput: Programs["onOutput"] = (_role, channel, bytes, path = "") => {
    if (channel === "file") run.onFile?.(path, bytes);
    if (channel !== "stdout" && channel !== "stderr") return;

    output[channel].push(bytes);
    run.onOutput?.(channel, bytes);
  };

  const input = typeof stdin === "string" || stdin instanceof Uint8Array ? Buffer.from(stdin) : stdin;
  const roomy = withRoomForInput(containerSpec, input instanceof Uint8Array ? input.length : 0);
  const { returnFiles } = run;

  return sandbox.withContainer(
    roomy,
    async (execute, act) => {
      const ending = await execute({ candidate: program, input, collect, onOutput });
      const result = resultOf(ending, output, language);
      if (!returnFiles) return result;

      const { files, notes } = await returnedFiles(act, returnFiles, program.files).catch((error: unknown) => {
        if (!(error instanceof SandboxFault) || ending.limit !== "memory") throw error;

        return { files: [], notes: ["The files were lost with the container, which ran out of memory."] };
      });

      return { ...result, files: Object.fromEntries(files), ...(notes.length > 0 && { files_missing: notes }) };
    },
    signal,
  );
}

export function resultOf(
  ending: Ending,
  output: Record<"stdout" | "stderr", Buffer[]>,
  language: Language,
): ExecResult {
  const { candidate, seconds, memory } = ending;
  const [stdout, stderr] = [Buffer.concat(output.stdout), Buffer.concat(output.stderr)];
  const limit = ending.limit ?? (candidate?.code && saysOutOfMemory(language, stderr.toString()) ? "memory" : null);

  return {
    stdout: stdout.toString(),
    stderr: stderr.toString(),
    ...(!isUtf8(stdout) && { stdout_base64: stdout.toString("base64") }),
    ...(!isUtf8(stderr) && { stderr_base64: stderr.toString("base64") }),
    exit_code: limit ? AT_A_LIMIT : (candidate?.code ?? NOT_RUN),
    limit: limit === "time" ? "timeout" : limit,
    ...(ending.out_of_processes && { out_of_processes: true }),
    seconds: Number(seconds.toFixed(3)),
    memory,
  };
}
