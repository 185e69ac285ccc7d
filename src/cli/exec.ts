import { existsSync } from "node:fs";
import { exec } from "../commands/exec.js";
import { readExecOptions } from "../commands/options/exec.js";
import { flagFor } from "../commands/options/flag-names.js";
import { messageOf, TillgreenError } from "../errors.js";
import { isFolder } from "../input/files.js";
import { inline } from "../record/wording.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import { saveReturned } from "./returned.js";
import { complain, printJson, say, sayMessage, writerTo } from "./terminal.js";

export async function execCommand(path: string, args: string[], given: Flags, signal: AbortSignal): Promise<void> {
  const { json, out = ".", ...others } = given;
  const flags: Flags = { ...others, args };

  // A bad flag is a usage error, as in every command.
  const { returnFiles = [] } = readExecOptions(flags);
  const folder = String(out);
  if (given.out !== undefined && returnFiles.length === 0)
    throw new TillgreenError("--out is for the files of --return. Name some.");
  if (existsSync(folder) && !isFolder(folder)) throw new TillgreenError(`--out: ${folder} is a file. Name a folder.`);

  const writers = { stdout: writerTo(process.stdout), stderr: writerTo(process.stderr) };

  try {
    const { files, ...result } = await exec(path, {
      ...flags,
      signal,
      stdin: process.stdin,
      onEvent: (event) => "message" in event && sayMessage(event),
      onOutput: json ? undefined : (stream, bytes) => writers[stream](bytes),
    });

    const returned = Object.entries(files ?? {});
    const encoded = Object.fromEntries(returned.map(([name, bytes]) => [name, bytes.toString("base64")]));

    if (json) printJson({ ...result, files: files && encoded });
    else if (result.compile_error) complain("The program does not compile.");
    else if (result.limit) complain(`The program was stopped at its ${result.limit.replace("timeout", "time")} limit.`);

    for (const message of result.files_missing ?? []) sayMessage({ type: "warning", message });
    process.exitCode = result.exit_code;

    for (const [name, bytes] of returned) {
      try {
        say(`Saved ${inline(saveReturned(folder, name, bytes, returnFiles.includes(name), Object.keys(encoded)))}`);
      } catch (error) {
        complain(messageOf(error));
        process.exitCode = EXIT.notRun;
      }
    }
  } catch (error) {
    if (!(error instanceof TillgreenError)) throw error;

    complain(error.wordedWith(flagFor));
    process.exitCode = EXIT.notRun;
  } finally {
    process.stdin.destroy();
  }
}
