import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { TillgreenError } from "../task/errors.js";
import type { Engine } from "./engine.js";

const LINES_QUOTED = 25;
const BOOKKEEPING = /^( ---> |Removing intermediate container ).*\n/gm;

const Line = z.object({ stream: z.string().optional(), error: z.string().optional() });

/** Waits for a build, pull or import. The engine reports their failures in a line of a 200 response. */
export function finished(engine: Engine, progress: NodeJS.ReadableStream, failure: string): Promise<void> {
  return new Promise((resolve, reject) => {
    engine.modem.followProgress(progress, (error, output: unknown[]) => {
      if (error) return reject(error);

      const lines = output.map((line) => Line.safeParse(line).data ?? {});
      const problem = lines.find((line) => line.error !== undefined)?.error;
      if (problem === undefined) return resolve();

      const log = stripVTControlCharacters(lines.map((line) => line.stream ?? "").join(""));
      const end = log.replace(BOOKKEEPING, "").split("\n").slice(-LINES_QUOTED).join("\n").slice(-3000);

      return reject(new TillgreenError(`${failure}\n${end}${problem}`));
    });
  });
}

/** The id of an image, or undefined if the engine does not have it. */
export async function imageId(engine: Engine, name: string): Promise<string | undefined> {
  const [image] = await engine.listImages({ filters: JSON.stringify({ reference: [name] }) });

  return image?.Id;
}
