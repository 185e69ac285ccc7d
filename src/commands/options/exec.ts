import { z } from "zod";
import { problemWithPaths } from "../../draft/paths.js";
import { listOf, taking, words } from "../../input/fields.js";
import { Language, writtenLanguage } from "../../languages/languages.js";
import { imageName } from "../../sandbox/image-spec.js";
import { COMMON_OPTIONS, LIMIT_OPTIONS } from "./common.js";
import { callback, option, type OptionsOf, reader, withHelp } from "./option.js";

const texts = taking<readonly string[]>({ type: "array", items: { type: "string" } });

const returnedGlob = words
  .transform((glob) => glob.replace(/^(\.\/|\/work\/)+|\/$/g, "") || ".")
  .transform((glob) => (glob === "." ? "**" : glob))
  .refine(
    (glob) => !problemWithPaths([glob]),
    "must be a path or a glob within the program's folder, such as 'out/*.png'",
  );

export const EXEC_OPTIONS = {
  ...COMMON_OPTIONS,
  /** Paths of files and folders to read, or each file's content by its path in the sandbox. */
  files: option(
    taking<readonly string[] | Readonly<Record<string, string | Uint8Array>>>().pipe(
      z.union(
        [z.array(words), z.record(z.string(), z.union([z.string(), z.instanceof(Uint8Array)]))],
        "must be a list of paths, or map each path to its content",
      ),
    ),
    { flag: "--file", value: "<path>", help: "a further file or folder for the program", isRepeatable: true },
  ),
  language: option(taking<Language>({ enum: Language.options }).pipe(writtenLanguage), {
    value: "<name>",
    help: `${Language.options.join(", ")} (default: by the file's name)`,
    isSent: true,
  }),
  packages: option(texts.pipe(z.array(words)), {
    flag: "--package",
    value: "<name>",
    help: "a pip or npm package to install first",
    isRepeatable: true,
    isSent: true,
  }),
  image: option(imageName, { value: "<name>", help: "your own image", isSent: true }),
  returnFiles: option(listOf(returnedGlob), {
    flag: "--return",
    value: "<glob>",
    help: "files to bring back, such as '*.png'",
    isRepeatable: true,
    isSent: true,
  }),
  timeout: withHelp(LIMIT_OPTIONS.timeout, "time limit, such as 3 or 500ms (default: 10s)"),
  memory: withHelp(LIMIT_OPTIONS.memory, "memory limit, such as 1g (default: 512m)"),
  cpus: withHelp(LIMIT_OPTIONS.cpus, "cores that the program may use (default: 1)"),
  maxOutput: withHelp(LIMIT_OPTIONS.maxOutput, "output limit, such as 8m (default: 1m)"),
  runtime: LIMIT_OPTIONS.runtime,
  args: texts
    .pipe(z.array(z.string().regex(/^[^\0]*$/, "cannot hold a zero byte")))
    .refine((args) => Buffer.byteLength(args.join(" ")) < 100_000, "are too long. Pass a file")
    .optional(),
  /** The program's standard input. The default is none. */
  stdin: z.custom<string | Uint8Array | AsyncIterable<Uint8Array>>().optional(),
  /** Called with the program's output as it comes. */
  onOutput: callback<(stream: "stdout" | "stderr", bytes: Buffer) => void>(),
};

export type ExecOptions = OptionsOf<typeof EXEC_OPTIONS>;

export const readExecOptions = reader(EXEC_OPTIONS);
