import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { ComparisonView } from "../../report/views/comparison.js";
import type { GroupsView } from "../../report/views/groups.js";
import type { LeagueView } from "../../report/views/league.js";
import type { RunsView, RunView } from "../../report/views/run.js";
import type { Story } from "../../report/views/story.js";
import type { WorkersView } from "../../report/views/workers.js";

/** Where the views come from: a server, or the report's own file. Each rejects with a Trouble. */
export interface Source {
  /** A file never changes, and opens at this path. */
  file?: { home: string[] };
  runs(search: string, limit: number): Promise<RunsView>;
  run(id: string, after?: number): Promise<RunView>;
  story(id: string, index: number): Promise<Story>;
  comparison(before: string, after: string): Promise<ComparisonView>;
  groups(id: string): Promise<GroupsView>;
  league(ids: string[]): Promise<LeagueView>;
  workers(): Promise<WorkersView>;
}

/** Why there is no view. The code is one of the API's, or "unreachable". */
export class Trouble extends Error {
  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export const SourceContext = createContext<Source | undefined>(undefined);

export function useSource(): Source {
  const source = useContext(SourceContext);
  if (!source) throw new TypeError("a page is outside the app");
  return source;
}
