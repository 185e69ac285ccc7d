import { Trouble, type Source } from "./source.js";
import { recall } from "./storage.js";

const PATIENCE_MS = 60_000;

export const serverSource: Source = {
  runs: (search, limit) => ask(["runs"], { search, limit: String(limit) }),
  run: (id, after) => ask(["runs", id], after === undefined ? {} : { after: String(after) }),
  story: (id, index) => ask(["runs", id, "samples", String(index)]),
  comparison: (before, after) => ask(["runs", before, "against", after]),
  groups: (id) => ask(["runs", id, "groups"]),
  league: (ids) => ask(["league"], { runs: ids.join() }),
  workers: () => ask(["workers"]),
};

/** The address is relative, so that a proxy may put the dashboard under a path. */
async function ask<View>(path: string[], query: Record<string, string> = {}): Promise<View> {
  const token = recall("token");
  const url = `ui/${path.map(encodeURIComponent).join("/")}?${new URLSearchParams(query).toString()}`;
  const headers: HeadersInit = token === undefined ? {} : { authorization: `Bearer ${token}` };

  try {
    const response = await fetch(url, { headers, signal: AbortSignal.timeout(PATIENCE_MS) });
    if (response.ok) return await response.json();

    const { error } = await response.json();
    throw new Trouble(error.code, error.message);
  } catch (error) {
    throw error instanceof Trouble ? error : new Trouble("unreachable", "The server does not answer.");
  }
}
