import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { ComparisonPage } from "./comparison/comparison-page.js";
import { SourceContext, type Source } from "./data/source.js";
import { LeaguePage } from "./league/league-page.js";
import { Empty, NotFound } from "./parts/page.js";
import { TopBar } from "./parts/top-bar.js";
import { usePlace } from "./place.js";
import { type Query, useRoute } from "./route.js";
import { OpenRun } from "./run/open-run.js";
import { RunsPage } from "./runs/runs-page.js";
import { WorkersPage } from "./workers/workers-page.js";

export function App({ source }: { source: Source }): VNode {
  const { path: given, query, visit } = useRoute();
  const path = given.length > 0 ? given : (source.file?.home ?? ["runs"]);
  const [crash, recover] = useErrorBoundary();

  usePlace(visit);
  useLayoutEffect(() => {
    if (crash) recover();
  }, [path.join("/")]);

  return (
    <SourceContext.Provider value={source}>
      <TopBar section={path[0]} />
      <main tabIndex={-1}>
        {crash ? <Empty title="This is a bug in tillgreen">{String(crash)}</Empty> : pageAt(path, query)}
      </main>
    </SourceContext.Provider>
  );
}

function pageAt(path: string[], query: Query): VNode {
  const [section, id, second, index] = path;

  if (section === "workers") return <WorkersPage />;
  if (section === "compare" && path.length > 3)
    return <LeaguePage key={path.join()} ids={path.slice(1)} query={query} />;
  if (section === "compare" && id && second)
    return <ComparisonPage key={id + second} before={id} after={second} query={query} />;
  if (section !== "runs") return <NotFound />;
  if (!id) return <RunsPage query={query} />;

  return <OpenRun key={id} id={id} sample={second === undefined ? undefined : (index ?? "")} query={query} />;
}
