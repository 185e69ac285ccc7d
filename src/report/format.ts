import { z } from "zod";

export const Format = z.enum(["text", "json", "markdown", "csv", "junit", "html"]);

export type Format = z.infer<typeof Format>;
