import { existsSync } from "node:fs";
import { z } from "zod";
import { codeOf, TillgreenError } from "../../../errors.js";
import type { Environment } from "../../../host/environment.js";
import { engineAt, ping, type Engine } from "./engine.js";
import { placesToLook, type Place } from "./places.js";

export interface FoundEngine extends Pick<Place, "address" | "via"> {
  engine: Engine;
}

const Info = z
  .object({
    ServerVersion: z.string(),
    OSType: z.string(),
    Architecture: z.string(),
    CgroupVersion: z.string(),
    NCPU: z.number(),
    MemTotal: z.number(),
    MemoryLimit: z.boolean(),
    CpuCfsQuota: z.boolean(),
    PidsLimit: z.boolean(),
    Runtimes: z.record(z.string(), z.unknown()).nullable(),
  })
  .partial();
export type EngineInfo = z.infer<typeof Info>;

/** The first engine that answers, or undefined if there is none. It throws if starting another would be no remedy. */
export async function searchForEngine(env: Environment): Promise<FoundEngine | undefined> {
  let denied: Place | undefined;

  for (const place of placesToLook(env)) {
    const { address, via, certificates, undo } = place;
    if (!undo && address.startsWith("unix://") && !existsSync(address.slice("unix://".length))) continue;

    const engine = engineAt(address, certificates, env);
    const problem = await ping(engine);
    if (!problem) return { engine, address, via };

    if (codeOf(problem) === "EACCES") denied ??= place;
    else if (undo) {
      const why = codeOf(problem) ?? problem.message;
      throw new TillgreenError(`No Docker engine answers at ${via} (${address}): ${why}. Start it, or ${undo}.`);
    }
  }

  if (!denied) return undefined;
  throw new TillgreenError(
    `You may not use the Docker engine at ${denied.address}. Run \`sudo usermod -aG docker $USER\` and log in again.`,
  );
}

export async function findEngine(env: Environment): Promise<Engine> {
  const found = await searchForEngine(env);
  if (!found) throw new TillgreenError("No Docker engine is running. Start yours, or run `tillgreen setup`.");
  return found.engine;
}

/** What an engine says of itself. It throws if it is of no use, or lacks the runtime. */
export async function examineEngine(engine: Engine, runtime?: string): Promise<EngineInfo> {
  const info = Info.parse(await engine.info());
  const runtimes = Object.keys(info.Runtimes ?? {});

  if (info.OSType === "windows") {
    throw new TillgreenError("The Docker engine runs Windows containers. Switch it to Linux containers.");
  }
  if (runtime !== undefined && !runtimes.includes(runtime)) {
    throw new TillgreenError(
      `--runtime: the engine has no runtime called ${runtime}, only ${runtimes.join(", ") || "its default"}. ` +
        "Install it and restart the engine: docs/security.md says how.",
    );
  }
  return info;
}

/** A rootless engine without its cgroups takes these limits and ignores them. */
export function warningAbout({ MemoryLimit, CpuCfsQuota, PidsLimit }: EngineInfo): string | undefined {
  const lacking = Object.entries({ memory: MemoryLimit, CPU: CpuCfsQuota, processes: PidsLimit })
    .filter(([, isEnforced]) => isEnforced === false)
    .map(([name]) => name);

  return lacking.length > 0
    ? `The Docker engine says that it cannot limit ${lacking.join(" or ")}. Run \`tillgreen doctor\` before you trust it with strangers' code.`
    : undefined;
}
