import { openLog } from "../host/log.js";
import { readServeOptions } from "../server/options.js";
import { serve } from "../server/serve.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import type { Interruption } from "./interruption.js";
import { colour, say } from "./terminal.js";

export async function serveCommand(flags: Flags, interruption: Interruption): Promise<void> {
  const options = readServeOptions(flags, process.env);
  const log = openLog({});

  const serving = await serve(options, process.env, log, interruption.signal);
  log.info({ url: serving.url, token: options.token !== undefined }, "listening");
  // Elsewhere, stderr is a log, and holds only JSON.
  if (process.stderr.isTTY) say(`\nThe dashboard is at ${colour.green(serving.url)}. Ctrl-C stops it.\n`);

  const hurry = await Promise.race([interruption.asService(), serving.broken.then(() => undefined)]);

  if (!hurry) {
    log.error("The private Redis died. Start the server again, and it picks up its runs.");
    process.exitCode = EXIT.notFinished;
  }

  await serving.close(hurry ?? AbortSignal.abort());
  interruption.exitSoon();
}
