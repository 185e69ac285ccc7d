import { report } from "../commands/report.js";
import { TillgreenError } from "../errors.js";
import { parseFields } from "../input/fields.js";
import { Format } from "../report/formats.js";
import type { Flags } from "./program.js";
import { command } from "./terminal.js";

export async function reportCommand(run: string, other: string | undefined, flags: Flags): Promise<void> {
  const format = parseFields(Format, flags.format ?? (flags.json ? "json" : "text"), () => "--format");
  if (format === "html" && process.stdout.isTTY) {
    const again = command("report", run, ...(other === undefined ? [] : [other]), "--format", "html");
    throw new TillgreenError(`A terminal cannot show a page. Send it to a file: ${again} > report.html`);
  }

  process.stdout.write(await report(run, { format, other }));
}
