import { z } from "zod";
import type { Citation, Notes } from "../../../task/research.js";

/** A search result is cited by its address, and a fetched page by its place among the conversation's documents. */
const Cited = z.object({
  cited_text: z.string().default(""),
  url: z.string().optional(),
  title: z.string().nullish(),
  document_index: z.number().optional(),
  document_title: z.string().nullish(),
});

const Text = z.object({ type: z.literal("text"), text: z.string(), citations: z.array(Cited).nullish() });

const Fetched = z.object({
  type: z.literal("web_fetch_tool_result"),
  content: z.object({ url: z.string(), content: z.object({ title: z.string().nullish() }) }),
});
type Page = z.infer<typeof Fetched>["content"];

const Failed = z.object({
  type: z.enum(["web_search_tool_result", "web_fetch_tool_result"]),
  content: z.object({ error_code: z.string() }),
});

/** What the content blocks of a whole research conversation come to. Cited text is followed by its sources' numbers. */
export function notesIn(blocks: readonly unknown[]): Notes {
  const pages = blocks.flatMap((block) => Fetched.safeParse(block).data?.content ?? []);
  const citations: Citation[] = [];

  const numberOf = (citation: Citation): number =>
    citations.findIndex((known) => JSON.stringify(known) === JSON.stringify(citation)) + 1 || citations.push(citation);

  const pieces = blocks.map((block) => {
    const { data } = Text.safeParse(block);
    if (!data) return "\n";

    const marks = (data.citations ?? []).map((cited) => ` [${numberOf(citationOf(cited, pages))}]`);
    return data.text + marks.join("");
  });

  const errors = blocks
    .flatMap((block) => Failed.safeParse(block).data ?? [])
    .map(({ type, content }) => `${type.replace("_tool_result", "")}: ${content.error_code}`);

  return {
    text: pieces
      .join("")
      .replace(/\n{3,}/g, "\n\n")
      .trim(),
    citations,
    errors,
  };
}

function citationOf(cited: z.infer<typeof Cited>, pages: readonly Page[]): Citation {
  const { cited_text, url, title, document_index = -1, document_title } = cited;
  if (url !== undefined) return { url, title: title ?? "", cited_text };

  // A wrong address is worse than none, so the title must agree.
  const agrees = (page: Page | undefined): boolean => (page?.content.title ?? "") === (document_title ?? "");
  const titled = pages.filter(agrees);
  const page = agrees(pages[document_index]) ? pages[document_index] : titled.length === 1 ? titled[0] : undefined;

  return { url: page?.url ?? null, title: document_title ?? "", cited_text };
}
