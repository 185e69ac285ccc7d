import { z } from "zod";
import { TillgreenError } from "../../errors.js";
import { fieldIn, id, parseFields, words } from "../../input/fields.js";
import type { FileRecord } from "../../input/file-record.js";
import { DEFAULT_LIMITS } from "../../sandbox/limits.js";
import { entryPoint } from "../task-file.js";
import type { Task } from "../task.js";
import type { Dataset } from "./dataset.js";
import { limitsFor, withVisibleComparison } from "./evalplus.js";

const Row = z.object({
  task_id: id,
  prompt: words,
  entry_point: entryPoint,
  test: words,
  canonical_solution: z.string().optional(),
});

/** HumanEval and HumanEvalPack. So many others copy its layout that it takes every row that no other dataset does. */
export const humanEval: Dataset = { matches: () => true, toTask: readHumanEval };

function readHumanEval(record: FileRecord, given: Record<string, unknown>): Task {
  const language = /^(Java|Go|CPP|Rust)\/\d+$/.exec(String(given.task_id))?.[1];
  if (language && "test" in given) {
    throw new TillgreenError(
      `${record.locate()}: this is HumanEvalPack's ${language} file. Only its Python and JavaScript files can be sealed and read.`,
    );
  }

  const row = parseFields(Row, record.value, fieldIn(record));

  if (row.task_id.startsWith("JavaScript/")) return inJavaScript(row);

  // The published tests define check(candidate) and leave it to the harness to call.
  const definesCheck = /^def check\(/m.test(row.test);
  const callsCheck = new RegExp(`^check\\(${row.entry_point}\\)`, "m").test(row.test);
  const code = definesCheck && !callsCheck ? `${row.test}\n\ncheck(${row.entry_point})\n` : row.test;

  return {
    id: row.task_id,
    prompt: row.prompt,
    language: "python",
    entry_point: row.entry_point,
    prompt_is_code: true,
    preamble: preambleOf(row.prompt, row.entry_point),
    tests: { kind: "code", code: withVisibleComparison(code), ...sealedIf(/^(HumanEval|Python)\/\d+$/, row.task_id) },
    reference: row.canonical_solution === undefined ? undefined : row.prompt + row.canonical_solution,
    limits: limitsFor(row.test),
  };
}

/** HumanEvalPack's JavaScript. Its prompts end in the entry point's declaration. */
function inJavaScript(row: z.infer<typeof Row>): Task {
  const declarations = [...row.prompt.matchAll(/^(?:const|function) +([\w$]+)/gm)];

  // Task 114 spells its entry point in another case than its prompt and its tests do.
  const declared = declarations.findLast(([, name]) => name?.toLowerCase() === row.entry_point.toLowerCase());
  const hasHelpers = declared !== undefined && declared !== declarations[0];

  return {
    id: row.task_id,
    prompt: row.prompt,
    language: "javascript",
    entry_point: declared?.[1] ?? row.entry_point,
    prompt_is_code: true,
    preamble: hasHelpers ? row.prompt.slice(0, declared.index).replace(/\/\*(?:(?!\*\/)[^])*\*\/\s*$/, "") : "",
    tests: { kind: "code", code: row.test, ...sealedIf(/^JavaScript\/\d+$/, row.task_id) },
    reference: row.canonical_solution === undefined ? undefined : row.prompt + row.canonical_solution,
    limits: DEFAULT_LIMITS,

    // The dataset's harness has this one package, for one task.
    packages: row.canonical_solution?.includes("require('js-md5')") ? ["js-md5@0.8.3"] : undefined,
  };
}

/** Other tests in this layout may be of any kind, so their trust is decided as for a task of the user's own. */
function sealedIf(published: RegExp, taskId: string): { trust: "sealed"; dataset: string } | undefined {
  return published.test(taskId) ? { trust: "sealed", dataset: "HumanEval" } : undefined;
}

/** All that comes before the entry point's definition and its decorators. */
export function preambleOf(prompt: string, name: string): string {
  const definition = new RegExp(`^(?:@.*\\r?\\n)*(?:async def|def|class) +${name}\\b`, "gm");
  const before = prompt.slice(0, [...prompt.matchAll(definition)].at(-1)?.index ?? 0);

  return before.trim() === "" ? "" : before;
}
