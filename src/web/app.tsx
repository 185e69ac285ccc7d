import type { VNode } from "preact";
import { useErrorBoundary, useLayoutEffect } from "preact/hooks";
import { ComparisonPage } from "./comparison/comparison-page.js";
import { SourceContext, type Source } from "./data/source.js";
import { Empty, NotFound } from "./parts/page.js";
import { TopBar } from "./parts/top-bar.js";
import { useRoute, type Route } from "./route.js";
import { OpenRun } from "./run/open-run.js";
import { RunsPage } from "./runs/runs-page.js";
import { WorkersPage } from "./workers/workers-page.js";

export function App({ source }: { source: Source }): VNode {
  const { path: given, query } = useRoute();
  const path = given.length > 0 ? given : (source.file?.home ?? ["runs"]);
  const [crash, recover] = useErrorBoundary();

  // As after following any link, the new page is read from its top.
  useLayoutEffect(() => {
    if (crash) recover();
    scrollTo(0, 0);
    document.querySelector("main")?.focus({ preventScroll: true });
  }, [path.join("/")]);

  return (
    <SourceContext.Provider value={source}>
      <TopBar section={path[0]} />
      <main tabIndex={-1}>
        {crash ? <Empty title="This is a bug in tillgreen">{String(crash)}</Empty> : pageAt({ path, query })}
      </main>
    </SourceContext.Provider>
  );
}

function pageAt({ path, query }: Route): VNode {
  const [section, id, second, index] = path;

  if (section === "workers") return <WorkersPage />;
  if (section === "compare" && id && second) return <ComparisonPage key={id + second} before={id} after={second} />;
  if (section !== "runs") return <NotFound />;
  if (!id) return <RunsPage query={query} />;

  return <OpenRun key={id} id={id} index={second === undefined ? undefined : Number(index)} query={query} />;
}
