import { parseFields } from "../input/fields.js";
import { LANGUAGES, writtenLanguage } from "../languages/languages.js";
import { plain, showSeconds } from "../record/wording.js";
import { setup } from "../setup/setup.js";
import type { Flags } from "./flags.js";
import { say } from "./terminal.js";

export async function setupCommand(names: string[], { quiet }: Flags, signal: AbortSignal): Promise<void> {
  const named = names.map((name) => parseFields(writtenLanguage, name, () => name));
  const languages = named.length > 0 ? named : ["python" as const];

  let steps = 0;
  const notify = (message: string): void => {
    steps += 1;
    say(plain(message));
  };

  await setup({ env: process.env, languages, notify, signal });

  if (steps > 0) say(`This machine is ready. That took ${showSeconds(process.uptime())}.`);
  else if (!quiet) {
    const titles = languages.map((language) => LANGUAGES[language].title).join(", ");
    say(`This machine is ready: it has a Docker engine, Redis and the images for ${titles}.`);
  }
}
