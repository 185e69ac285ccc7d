import type { z } from "zod";
import type { ExecResult } from "../../check/program.js";
import { readProgram } from "../../commands/exec-files.js";
import { readExecOptions } from "../../commands/options/exec.js";
import { storedFile } from "../../draft/stored-files.js";
import { TillgreenError } from "../../errors.js";
import { specOfProgram } from "../../languages/languages.js";
import { demandOfRequest, type SandboxRequest } from "../../queue/requests.js";
import { problemWithPackages } from "../../sandbox/image-spec.js";
import { DEFAULT_LIMITS, withLimits } from "../../sandbox/limits.js";
import { optionsOf } from "../bodies.js";
import type { ExecRequest } from "../schemas.js";
import type { RequestQueue } from "./queue.js";

export async function execFor(
  queue: RequestQueue,
  { code, stdin, files = {}, containers: _containers, ...options }: z.output<typeof ExecRequest>,
  { reuses, signal }: { reuses: boolean; signal: AbortSignal },
): Promise<ExecResult> {
  const contents = Object.entries(files).map(([path, content]) => [
    path,
    typeof content === "string" ? content : Buffer.from(content.base64, "base64"),
  ]);
  const read = readExecOptions({ ...optionsOf(options), files: Object.fromEntries(contents) });
  const { image, args = [], packages = [], returnFiles } = read;
  const { language, files: given } = readProgram({ code }, read);

  const badPackages = problemWithPackages(specOfProgram(language, image, packages));
  if (badPackages) throw new TillgreenError(`packages: ${badPackages}.`);

  const [main, ...others] = given;
  const stored = ({ path, content, executable }: typeof main): ReturnType<typeof storedFile> =>
    storedFile(path, content, executable);

  const request: SandboxRequest = {
    type: "exec",
    language,
    files: [stored(main), ...others.map(stored)],
    args,
    ...(typeof stdin === "object" ? { stdin_base64: stdin.base64 } : { stdin }),
    returnFiles,
    limits: withLimits(DEFAULT_LIMITS, read),
    image,
    packages,
    reuses,
  };

  const obstacle = await queue.obstacleTo(demandOfRequest(request));
  if (obstacle) throw obstacle;

  const { ran } = await queue.inTurn(signal, () => queue.askUntilAnswered(request, signal));
  if (!ran) throw new TypeError("a worker answered exec with something else");

  return ran;
}
