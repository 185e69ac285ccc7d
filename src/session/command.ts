import { z } from "zod";
import { compile } from "../check/compile.js";
import { describeLimit, describeProcessLimit } from "../check/feedback.js";
import { writeFile } from "../check/files.js";
import { ExecResult, notCompiled, resultOf } from "../check/program.js";
import { TillgreenError } from "../errors.js";
import { jsonIn } from "../input/text.js";
import { pythonSettings } from "../languages/adapters/python.js";
import { type Language, LANGUAGES, programFileOf } from "../languages/languages.js";
import type { Limits } from "../sandbox/limits.js";
import type { Act, ActionEnding, Command, Sandbox } from "../sandbox/sandbox.js";
import { readSources } from "../sandbox/sources.js";

/** What `exec` gives, and what a notebook would show besides. */
export const CommandResult = ExecResult.omit({ files: true, files_missing: true }).extend({
  value: z.string().optional().describe("Python's repr of the last expression, unless that is None"),
  images: z
    .array(z.object({ mime_type: z.literal("image/png"), base64: z.string() }))
    .describe("The figures that it drew"),
  lost: z
    .array(z.enum(["variables", "processes"]))
    .describe("What the session no longer has. Its files are never among that"),
});
export type CommandResult = z.infer<typeof CommandResult>;

export interface SessionCommand {
  code: string;
  language: Language;
  timeout: number;
  onOutput?: (stream: "stdout" | "stderr", bytes: Buffer) => void;
}

/** The code in a session can send whatever it likes in the kernel's place. */
const KernelReply = z.object({
  exit_code: z.int().min(0).max(255),
  value: z.string().nullish(),
  images: z
    .array(z.string().refine((base64) => base64.startsWith("iVBORw0KGg") && !/[^\w+/=]|_/.test(base64)))
    .max(100),
});

/** An argument could hold no more than 128 KiB of code. */
const SHELL = ["bash", "-c", 'IFS= read -rd "" TILLGREEN_CODE <&4; exec 4<&-; eval "$TILLGREEN_CODE"', "bash"];

/** Python's cache would miss an edit of the same size within a second, and its buffer is lost at a limit. pandas asks for the width. */
const SETTINGS = ["MPLBACKEND=Agg", "PYTHONDONTWRITEBYTECODE=1", "PYTHONUNBUFFERED=1", "COLUMNS=200"];

let kernelSource: string | undefined;

/** The program that a session opens with: Python's kernel, or for another language a shell that is not started ahead. */
export function programOfSession(language: Language, limits: Limits): Command {
  const { argv, env } = LANGUAGES.python.command("-c", limits, SETTINGS);
  if (language !== "python") return { argv: ["sh"], env: [] };

  kernelSource ??=
    readSources("session")
      .find(({ path }) => path === "kernel.py")
      ?.content.toString() ?? "";

  return { argv: [...argv, kernelSource], env, start: "kernel" };
}

interface CommandContext {
  sandbox: Sandbox;
  act: Act;
  image: string;
  limits: Limits;

  /** What has been lost but not yet reported. An aborted command has no result, so the next one reports its losses. */
  unreportedLosses: Set<CommandResult["lost"][number]>;
}

/** Runs one command in an open container. It throws as the sandbox does. */
export async function runCommand(
  context: CommandContext,
  command: SessionCommand,
  signal?: AbortSignal,
): Promise<CommandResult> {
  const { code, language, timeout, onOutput } = command;

  const program = await programFor(context, command, signal);
  if (typeof program === "string") return { ...notCompiled(program, onOutput), images: [], lost: [] };

  // A listener that throws stops its command, and not the session.
  const failed = new AbortController();
  const stop = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;

  const output = { stdout: [] as Buffer[], stderr: [] as Buffer[], report: [] as Buffer[] };
  const collect = (channel: string, bytes: Buffer): void => {
    if (channel === "report") output.report.push(bytes);
    if (channel !== "stdout" && channel !== "stderr") return;

    output[channel].push(bytes);

    try {
      if (!failed.signal.aborted) onOutput?.(channel, bytes);
    } catch (error) {
      failed.abort(error);
    }
  };

  const ending = await context.act(
    { type: "command", program, code, timeout, onOutput: (_role, channel, bytes) => collect(channel, bytes) },
    stop,
  );
  if (ending.problem) throw new TillgreenError(`The session's image has no ${program.argv[0]}.`);

  const reply = KernelReply.safeParse(jsonIn(Buffer.concat(output.report).toString())).data;
  if (ending.kernel_lost) context.unreportedLosses.add("variables");
  if (ending.others_ended) context.unreportedLosses.add("processes");
  stop.throwIfAborted();

  const lost = [...context.unreportedLosses].toSorted().toReversed();
  context.unreportedLosses.clear();

  // Whoever reads only the output must learn of it too.
  const notice = noticeOf(ending, lost, { ...context.limits, timeout });
  if (notice)
    collect(
      "stderr",
      Buffer.from(`${output.stderr.at(-1)?.at(-1) === 10 || output.stderr.length === 0 ? "" : "\n"}${notice}\n`),
    );

  return {
    ...resultOf(
      { ...ending, candidate: ending.candidate ?? { code: reply?.exit_code ?? 1, signal: 0 } },
      output,
      language,
    ),
    value: reply?.value ?? undefined,
    images: reply?.images.map((base64) => ({ mime_type: "image/png", base64 })) ?? [],
    lost,
  };
}

/** Returns the compiler's errors as a string. Outside Python and Bash, a command is a whole program, written to a hidden file. */
async function programFor(
  { sandbox, act, image, limits }: CommandContext,
  { code, language }: SessionCommand,
  signal?: AbortSignal,
): Promise<Command | string> {
  if (language === "python") return programOfSession(language, limits);
  if (language === "bash") return { argv: SHELL, env: [...pythonSettings(limits), ...SETTINGS] };

  const record = LANGUAGES[language];
  const files = [{ path: programFileOf(language), content: code }] as const;
  const compiled = await compile(sandbox, { image, language, files }, signal);
  if ("errors" in compiled) return compiled.errors;

  const main = { ...compiled.files[0], path: compiled.files[0].path.replace(/^(\.tillgreen-)?/, ".tillgreen-") };
  await writeFile(act, main);

  return record.command(main.path, limits, []);
}

function noticeOf({ limit, out_of_processes }: ActionEnding, lost: CommandResult["lost"], limits: Limits): string {
  const why = limit ? describeLimit(limit, limits) : out_of_processes ? describeProcessLimit(limits) : "";
  if (!why && lost.length === 0) return "";

  const sentences = [
    why,
    lost.includes("variables") && "Python has ended, so its variables and imports are lost.",
    lost.includes("processes") && "Other processes that were running have been ended.",
    "The files are still there.",
  ];

  return `[tillgreen] ${sentences.filter(Boolean).join(" ")}`;
}
