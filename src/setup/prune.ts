import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { isCollected, readManifest, RUNS } from "../record/folder.js";
import type { Engine } from "../sandbox/docker/engine/engine.js";
import { ImageStock, type OurImage } from "../sandbox/docker/images/prune.js";
import { sweep } from "../sandbox/docker/sweep.js";

export interface Pruned {
  removed: OurImage[];
  bytes: number;

  /** Those that were to go, and why the engine kept them. */
  refused: { image: OurImage; reason: string }[];
  kept: OurImage[];
}

/** Removes our images that nothing current needs, or with `all` every one that no container uses. */
export async function prune(engine: Engine, { all = false, dryRun = false }): Promise<Pruned> {
  if (!dryRun) await sweep(engine);

  const stock = await ImageStock.read(engine);
  const unwanted = all ? stock.ours.filter(({ need }) => need !== "in_use") : unneededIn(stock);
  const removed: OurImage[] = [];
  const refused: Pruned["refused"] = [];

  for (const image of unwanted) {
    const reason = dryRun ? undefined : await stock.remove(image);

    if (reason === undefined) removed.push(image);
    else refused.push({ image, reason });
  }

  return {
    removed,
    bytes: stock.sizeOf(removed),
    refused,
    kept: stock.ours.filter((image) => !removed.includes(image)),
  };
}

export function unneededIn({ ours }: ImageStock): OurImage[] {
  const awaited = imagesOfUnfinishedRuns();

  return ours.filter(({ id, need }) => need === undefined && !awaited.has(id));
}

/** A run has no container while it waits for a model. */
function imagesOfUnfinishedRuns(): Set<string> {
  const dirs = (existsSync(RUNS) ? readdirSync(RUNS) : []).map((name) => join(RUNS, name));

  return new Set(dirs.filter((dir) => !isCollected(dir)).flatMap(imagesOfRun));
}

/** A folder that this version cannot read is no run that it could go on with. */
function imagesOfRun(dir: string): string[] {
  try {
    return Object.values(readManifest(dir).images);
  } catch {
    return [];
  }
}
