import { type ExecResult as Reply, runProgram } from "../check/program.js";
import { TillgreenError } from "../errors.js";
import { runtimeIn } from "../host/environment.js";
import { specOfProgram } from "../languages/languages.js";
import { prepareEngine, withSandbox } from "../run/engine.js";
import { imageOf, needsHostsFile, problemWithPackages } from "../sandbox/image-spec.js";
import { DEFAULT_LIMITS, withLimits } from "../sandbox/limits.js";
import { type ExecSource, readProgram } from "./exec-files.js";
import { type ExecOptions, readExecOptions } from "./options/exec.js";

export interface ExecResult extends Omit<Reply, "files"> {
  /** Present if any were asked for: each file's bytes by its path. */
  files?: Record<string, Buffer>;
}

/** Runs one untrusted program, from a file or as text. It rejects only if there was no way to try. */
export async function exec(source: ExecSource, options: ExecOptions = {}): Promise<ExecResult> {
  const read = readExecOptions(options);
  const { signal, stdin, args, onOutput, returnFiles } = read;

  const limits = withLimits(DEFAULT_LIMITS, read);
  const { language, files } = readProgram(source, read);

  const spec = specOfProgram(language, read.image, read.packages);
  const badPackages = problemWithPackages(spec);
  if (badPackages) throw new TillgreenError((name) => `${name("packages")}: ${badPackages}.`);

  const ready = await prepareEngine(read, [spec], runtimeIn(read));
  const containerSpec = { image: imageOf(spec, ready.images), limits, hostsFile: needsHostsFile(spec) };

  const { files: returned, ...result } = await withSandbox(
    ready,
    (sandbox) => runProgram(sandbox, { containerSpec, language, files, args, stdin, onOutput, returnFiles }, signal),
    (fault) => `The program could not be run: ${fault}.`,
  );
  const decoded = Object.entries(returned ?? {}).map(([path, base64]) => [path, Buffer.from(base64, "base64")]);

  return returned ? { ...result, files: Object.fromEntries(decoded) } : result;
}
