import { domainToASCII } from "node:url";
import { z } from "zod";
import { fields } from "../input/fields.js";
import { wholeNumber } from "../input/quantity.js";

/** Where the generator may search and fetch, and how often in one request. */
export const Research = z.object({ allowed_domains: z.array(z.string()), max_uses: z.number() });
export type Research = z.infer<typeof Research>;

/** `url` is null if the provider named only the title of a page that we cannot find among those fetched. */
export const Citation = z.object({ url: z.string().nullable(), title: z.string(), cited_text: z.string() });
export type Citation = z.infer<typeof Citation>;

/** What research came to. `errors` are the searches and fetches that failed. */
export const Notes = z.object({ text: z.string(), citations: z.array(Citation), errors: z.array(z.string()) });
export type Notes = z.infer<typeof Notes>;

/** A name with a letter that only looks Latin would allow another site than the one that a reader sees. */
const domain = z.string().refine((text) => {
  const [, host] = /^((?:[a-z0-9-]+\.)+[a-z0-9-]+)(\/[!-~]*)?$/i.exec(text) ?? [];

  return host !== undefined && domainToASCII(host) !== "";
}, "must be a domain in ASCII, without https:// or a wildcard, such as docs.python.org");

const NEEDED = "List the sites that may be searched and fetched, such as [docs.python.org]";

export const writtenResearch = fields(
  {
    allowed_domains: z.preprocess(
      (given) => (typeof given === "string" ? [given] : given),
      z.array(domain, `is required. ${NEEDED}`).min(1, `is empty. ${NEEDED}`),
    ),
    max_uses: wholeNumber(1, 100).default(5),
  },
  "must be a mapping with allowed_domains, such as { allowed_domains: [docs.python.org] }",
);
