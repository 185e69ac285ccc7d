import type { z } from "zod";
import type { Language } from "../languages/languages.js";
import type { writtenTask } from "./task-file.js";

/** A folder, or each file's text by its path. */
type Files = string | Readonly<Record<string, string>>;

type Amount = string | number;

type Case = { args?: readonly unknown[]; returns?: unknown; raises?: string };

type Checker = { language?: Language; code?: string; code_file?: string; protocol?: "testlib" | "kattis" };

type StdioCase = { input?: string; input_file?: string; output?: string; output_file?: string };

type Tests =
  | { cases: readonly Case[]; tolerance?: Amount }
  | (({ code: string } | { code_file: string }) & { files?: Files; trust?: "sealed" | "shared" })
  | {
      stdio: readonly StdioCase[];
      tolerance?: Amount;
      compare?: "lines" | "tokens";
      ignore_case?: boolean;
      checker?: Checker;
    }
  | { command: string; files?: Files; must_pass?: string | readonly string[] };

/** A task as it is written in a file, for programs that make their own. */
export type TaskDefinition = Omit<z.input<typeof writtenTask>, "tests" | "holdout" | "language"> & {
  language?: Language;
  tests?: Tests;
  holdout?: Tests;
};
