import { createHash, randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { plain } from "../../record/wording.js";

const BUNDLE = new URL("../../../dist/web/", import.meta.url);

const ICON =
  "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 24 24'%3E" +
  "%3Ccircle cx='12' cy='12' r='12' fill='%2316a34a'/%3E" +
  "%3Cpath d='M7 12.5l3.5 3.5 6.5-7.5' fill='none' stroke='%23fff' stroke-width='2.5'/%3E%3C/svg%3E";

/**
 * The dashboard as one document. Its policy lets nothing run or load but its own script and style, and lets no text
 * become markup. With `embedded`, which must be markup of ours, it may not even ask the server.
 */
export function pageOf(embedded?: string): string {
  const script = readFileSync(new URL("main.js", BUNDLE), "utf8");
  const style = readFileSync(new URL("style.css", BUNDLE), "utf8");
  const only = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

  const policy = [
    "default-src 'none'",
    `script-src ${only(script)}`,
    `style-src ${only(style)}`,
    "img-src data:",
    `connect-src '${embedded === undefined ? "self" : "none"}'`,
    "base-uri 'none'",
    "form-action 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];

  return `<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>tillgreen</title>
<link rel="icon" href="${ICON}">
<style>${style}</style>
</head>
<body>
${embedded ?? "<noscript>The dashboard needs JavaScript.</noscript>"}
<div id="app"></div>
<script>${script}</script>
</body>
</html>
`;
}

/** A view as a page gets it: JSON in which no text has a character that is invisible or reorders its neighbours. */
export function viewAsJson(view: unknown): string {
  return JSON.stringify(view, (_key, value: unknown) =>
    typeof value === "string" || typeof value === "bigint" ? plain(String(value).replaceAll("\r\n", "\n")) : value,
  );
}

/** The page before and after the views that a report embeds. */
export function embeddingPage(): [start: string, end: string] {
  const place = `<!-- ${randomUUID()} -->`;
  const [start = "", end = ""] = pageOf(place).split(place);

  return [start, end];
}
