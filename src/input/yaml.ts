import { type Document, isAlias, isMap, isNode, isScalar, isSeq, Lexer, LineCounter, parseAllDocuments } from "yaml";
import { TillgreenError } from "../errors.js";
import { LARGEST_RECORD, LARGEST_YAML, MOST_YAML_TOKENS, TOO_DEEP } from "./bounds.js";
import type { FileRecord, Path } from "./file-record.js";
import { showSize } from "./quantity.js";
import { JAVASCRIPT_TAGS, YamlValues } from "./yaml-values.js";

export interface YamlDocument {
  value: unknown;
  lineOf(path: Path): number;
}

export async function* yamlRecords(file: string, pieces: AsyncIterable<string>): AsyncGenerator<FileRecord> {
  let text = "";
  for await (const piece of pieces) if ((text += piece).length > LARGEST_YAML) break;

  if (text.length > LARGEST_YAML || hasTooManyTokens(text)) {
    throw new TillgreenError(
      `${file}: this is too large to read as YAML. Save it as JSON, in which a file may have any size and one task ${showSize(LARGEST_RECORD)}.`,
    );
  }

  // The parser does not take a lone carriage return for the line break that YAML says it is.
  for (const document of readYaml(file, text.replace(/\r(?!\n)/g, "\n"))) {
    for (const { value, path } of entriesOf(document.value)) {
      yield { value, locate: (inner = []) => `${file}:${document.lineOf([...path, ...inner])}` };
    }
  }
}

/** The parser's time and memory go by these, and not by the length of the text. */
function hasTooManyTokens(text: string): boolean {
  const tokens = new Lexer().lex(text.length > MOST_YAML_TOKENS / 2 ? text : "");
  for (let count = 0; !tokens.next().done; count++) if (count > MOST_YAML_TOKENS) return true;

  return false;
}

/** A document is one record or a list of them. */
function entriesOf(value: unknown): { value: unknown; path: Path }[] {
  if (!Array.isArray(value)) return value === null ? [] : [{ value, path: [] }];

  return value.map((item: unknown, index) => ({ value: item, path: [index] }));
}

export function readYaml(file: string, text: string, firstLine = 1): YamlDocument[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => firstLine - 1 + lineCounter.linePos(offset).line;
  const values = new YamlValues((offset, problem) => new TillgreenError(`${file}:${lineAt(offset)}: ${problem}`));

  // The library's check of keys takes quadratic time, so YamlValues does it.
  const options = {
    lineCounter,
    customTags: JAVASCRIPT_TAGS,
    intAsBigInt: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: "silent",
  } as const;

  return parseAllDocuments(text, options).map((document) => {
    const [problem] = [...document.errors, ...document.warnings.filter(({ code }) => code === "TAG_RESOLVE_FAILED")];
    if (problem) {
      const line = text.slice(text.lastIndexOf("\n", problem.pos[0]) + 1).split("\n", 1)[0];
      const advice = line?.includes("\u00a0") ? " The line holds a no-break space: retype its spaces." : "";

      throw new TillgreenError(`${file}:${lineAt(problem.pos[0])}: ${explain(problem)}${advice}`);
    }

    return { value: values.of(document.contents), lineOf: (path) => lineAt(offsetOf(document, path)) };
  });
}

function explain({ code, message }: { code: string; message: string }): string {
  const advice = new Map([
    ["TAB_AS_INDENT", "YAML does not allow tabs for indentation. Use spaces."],
    ["BLOCK_AS_IMPLICIT_KEY", 'this is not valid YAML. Check the indentation, and quote any text that holds ": ".'],
    ["RESOURCE_EXHAUSTION", TOO_DEEP],
  ]);

  return advice.get(code) ?? `this is not valid YAML (${message}).`;
}

function offsetOf(document: Document.Parsed, path: Path): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range[0] ?? 0;

  for (const step of path) {
    if (isAlias(node)) node = node.resolve(document);

    const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && String(key.value) === step) : undefined;
    const item = isSeq(node) && typeof step === "number" ? node.items[step] : undefined;
    const marker = pair?.key ?? item;
    if (!isNode(marker)) break;

    offset = marker.range?.[0] ?? offset;
    node = pair ? pair.value : item;
  }

  return offset;
}
