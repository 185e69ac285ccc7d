import { createHash, type Hash } from "node:crypto";
import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { yieldIfBusy } from "../host/timers.js";
import { type BlobSource, StoredBlob } from "../input/blob.js";
import { splitLines } from "../input/lines.js";
import { KIB } from "../input/quantity.js";
import { type Span, Spool } from "../input/spool.js";
import { jsonIn } from "../input/text.js";

/** Cases that are kept apart from their task, as JSON Lines. The figures are those of `CaseSizes`. */
export const StoredCases = StoredBlob.omit({ archive: true }).extend({
  count: z.number(),
  all_inputs: z.number(),
  largest_input: z.number(),
  largest_output: z.number(),
});
export type StoredCases = z.infer<typeof StoredCases>;

/** What a check must know of its cases before it reads them. Sizes are in bytes. */
export type CaseSizes = Omit<StoredCases, "hash" | "bytes">;

/** A suite's cases. Many or large ones are stored once, by their hash, so that a task stays small. */
export type CaseList<Case> = Case[] | StoredCases;

export type SizeOf<Case> = (item: Case) => { input: number; output: number };

const LARGEST_INLINE = 128 * KIB;

export function caseList<Case>(item: z.ZodType<Case>): z.ZodType<CaseList<Case>> {
  return z.union([z.array(item), StoredCases]);
}

export function countOf(cases: CaseList<unknown>): number {
  return Array.isArray(cases) ? cases.length : cases.count;
}

export function sizesOf<Case>(cases: CaseList<Case>, sizeOf: SizeOf<Case>): CaseSizes {
  if (!Array.isArray(cases)) return cases;

  const sizes = noSizes();
  for (const item of cases) addSizes(sizes, sizeOf(item));

  return sizes;
}

/** The same for equal cases, whether they are stored apart or not. */
export function hashOf(cases: CaseList<unknown>): string {
  if (!Array.isArray(cases)) return cases.hash;

  return cases.reduce<Hash>((hash, item) => hash.update(lineOf(item)), createHash("sha256")).digest("hex");
}

export async function* eachCase<Case>(
  cases: CaseList<Case>,
  schema: z.ZodType<Case>,
  source: BlobSource,
): AsyncGenerator<Case> {
  if (Array.isArray(cases)) return yield* cases;

  let count = 0;
  for await (const { text } of splitLines(source(cases))) {
    const { data } = schema.safeParse(jsonIn(text));
    if (data === undefined) break;

    count += 1;
    yield data;
    await yieldIfBusy();
  }

  if (count !== cases.count) throw new TillgreenError("A task's stored cases are damaged. Start a new run.");
}

/** Holds the cases and trees of tasks that are being loaded, until a run folder or Redis has them. */
export class CaseSpool {
  private readonly spans = new Map<string, Span>();

  constructor(private readonly spool: Spool) {}

  readonly source: BlobSource = ({ hash }) => {
    const span = this.spans.get(hash);
    if (!span) throw new TypeError("this blob was never stored");

    return this.spool.pieces(span);
  };

  /** The same bytes are kept once. */
  keepWhole(content: Buffer): StoredBlob {
    const hash = createHash("sha256").update(content).digest("hex");
    if (!this.spans.has(hash)) this.spans.set(hash, this.spool.append(content));

    return { hash, bytes: content.length };
  }

  /** Nothing else may be added to the spool meanwhile. */
  async keep<Case>(items: Iterable<Case>, sizeOf: SizeOf<Case>): Promise<CaseList<Case>> {
    const [hash, sizes, offset] = [createHash("sha256"), noSizes(), this.spool.size];
    let inline: Case[] | undefined = [];
    let unwritten = "";
    const write = (): void => {
      hash.update(unwritten);
      this.spool.append(unwritten);
      [inline, unwritten] = [undefined, ""];
    };

    for (const item of items) {
      const size = sizeOf(item);
      if (size.input > LARGEST_INLINE) await yieldIfBusy();

      addSizes(sizes, size);
      inline?.push(item);
      if ((unwritten += lineOf(item)).length <= LARGEST_INLINE) continue;

      write();
      await yieldIfBusy();
    }
    if (inline) return inline;

    write();
    const stored = { hash: hash.digest("hex"), bytes: this.spool.size - offset, ...sizes };
    this.spans.set(stored.hash, { offset, bytes: stored.bytes });

    return stored;
  }
}

function lineOf(item: unknown): string {
  return `${JSON.stringify(item)}\n`;
}

function noSizes(): CaseSizes {
  return { count: 0, all_inputs: 0, largest_input: 0, largest_output: 0 };
}

function addSizes(sizes: CaseSizes, { input, output }: ReturnType<SizeOf<unknown>>): void {
  sizes.count += 1;
  sizes.all_inputs += input;
  sizes.largest_input = Math.max(sizes.largest_input, input);
  sizes.largest_output = Math.max(sizes.largest_output, output);
}
