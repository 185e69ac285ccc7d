import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { FILES, readManifest, type Manifest } from "../record/folder.js";
import { Summary } from "../record/summary.js";
import { jsonIn } from "../task/text.js";
import { Refusal } from "./refusal.js";

/** What never changes about a run. */
export interface Shelved extends Pick<Manifest, "id" | "created" | "samples" | "served"> {
  dir: string;
  command: string;
}

/** The run folders in a folder, whoever made them. An id is only ever compared, so none can lead to another path. */
export class Shelf {
  private known = new Map<string, Shelved>();

  constructor(readonly dir: string) {}

  /** The newest first. A folder that holds no run which we can read is passed over. */
  all(): Shelved[] {
    const found = readdirSync(this.dir).flatMap((name) => {
      const run = this.known.get(name) ?? shelvedAt(join(this.dir, name));
      return run ? [[name, run] as const] : [];
    });

    this.known = new Map(found);
    return [...this.known.values()].toSorted((a, b) => b.created.localeCompare(a.created));
  }

  find(id: string | undefined): Shelved {
    const run = this.all().find((other) => other.id === id);
    if (!run) throw new Refusal("not_found", "There is no such run. GET /v1/runs lists them.");

    return run;
  }
}

/** Undefined unless the run has ended. */
export function storedSummary({ dir }: Shelved): Summary | undefined {
  try {
    return Summary.safeParse(jsonIn(readFileSync(join(dir, FILES.summary), "utf8"))).data;
  } catch {
    return undefined;
  }
}

function shelvedAt(dir: string): Shelved | undefined {
  try {
    const { id, created, samples, served, settings } = readManifest(dir);
    return { id, created, samples, served, dir, command: settings.command };
  } catch {
    return undefined;
  }
}
