import { inline } from "../record/wording.js";
import type { Outline } from "./outline.js";

export function asMarkdown({ title, facts, warnings, tables }: Outline): string {
  const sections = [
    `# ${literal(title)}`,
    facts.map(([label, value]) => `- **${label}:** ${literal(value)}`).join("\n"),
    ...warnings.map((warning) => `> **Warning:** ${literal(warning)}`),
    ...tables
      .filter(({ rows }) => rows.length > 0)
      .flatMap(({ title: heading, header, rows }) => [
        `## ${heading}`,
        [header, header.map(() => "---"), ...rows.map((row) => row.map(literal))]
          .map((row) => `| ${row.join(" | ")} |`)
          .join("\n"),
      ]),
  ];

  return `${sections.join("\n\n")}\n`;
}

/** Anything but ordinary words and figures goes in a code span, where no link, mention or markup is live. */
function literal(text: string): string {
  const line = inline(text);
  if (/^[\p{L}\p{N} ,.:;%()/+-]*$/u.test(line.replace(/(?<=[a-z])_(?=[a-z])/g, "")) && !/\p{L}\.\p{L}|:\S/u.test(line))
    return line;

  const longestRun = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const ticks = "`".repeat(longestRun + 1);

  // Renderers disagree on whether a backslash before an escaped bar undoes the escape, so none is left there.
  return `${ticks} ${line.replaceAll("\\|", "\\ |").replaceAll("|", "\\|")} ${ticks}`;
}
