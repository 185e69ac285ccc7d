// The dashboard's page, and the views that it asks for. They change together, so they are no part of the API.

import { basename, resolve } from "node:path";
import type { Context } from "hono";
import { z } from "zod";
import { messageOf } from "../errors.js";
import { shellWord } from "../host/shell.js";
import { parseFields } from "../input/fields.js";
import { wholeNumber } from "../input/quantity.js";
import { RUNS } from "../record/folder.js";
import type { RunReader } from "../record/reader.js";
import { storedSummary } from "../record/summary.js";
import { showSetUp } from "../report/facts.js";
import { comparisonViewOf } from "../report/views/comparison.js";
import { pageOf, viewAsJson } from "../report/views/page.js";
import {
  overviewFrom,
  overviewOf,
  runViewOf,
  type Overview,
  type RunsView,
  type Whereabouts,
} from "../report/views/run.js";
import { storyOf } from "../report/views/story.js";
import type { Handler } from "./openapi.js";
import { Refusal } from "./refusal.js";
import type { IndexedRun } from "./run-index.js";
import type { Services } from "./services.js";
import { workersViewOf } from "./workers.js";

const Query = z.object({
  search: z.string().default(""),
  limit: wholeNumber(1, 1_000_000).default(50),
  after: wholeNumber(0, Number.MAX_SAFE_INTEGER).optional(),
});

export function dashboardHandlers(services: Services): Handler[] {
  const { runIndex, manager, readers, cluster } = services;
  let page: string | undefined;

  const view = (
    path: string,
    make: (context: Context, query: z.output<typeof Query>) => Promise<unknown>,
  ): Handler => ({
    method: "get",
    path: `/ui/${path}`,
    isRoutine: true,
    async handle(context) {
      const made = await make(
        context,
        parseFields(Query, context.req.query(), (at) => at.join(".")),
      );
      return context.body(viewAsJson(made), 200, { "content-type": "application/json", "cache-control": "no-store" });
    },
  });

  // The state is read first, so that a run which has ended lacks no event.
  const look = async (id: string | undefined): Promise<{ whereabouts: Whereabouts; reader: RunReader }> => {
    const run = runIndex.find(id);
    return { whereabouts: await manager.stateOf(run), reader: await readers.of(run) };
  };

  return [
    { method: "get", path: "/", isOpen: true, handle: async (context) => context.html((page ??= pageOf())) },
    view("runs", (_context, { search, limit }) => runsViewOf(services, search, limit)),
    view("runs/:id", async ({ req }, { after }) => {
      const { reader, whereabouts } = await look(req.param("id"));
      return { ...runViewOf(reader, whereabouts, after), folder: shellWord(reader.folder.dir) };
    }),
    view("runs/:id/samples/:index", async ({ req }) => {
      const story = storyOf((await look(req.param("id"))).reader, Number(req.param("index")));
      if (!story) throw new Refusal("not_found", "This run has no such sample.");
      return story;
    }),
    view("runs/:id/against/:later", async ({ req }) => {
      const [before, after] = [await look(req.param("id")), await look(req.param("later"))];
      return comparisonViewOf(
        { ...before, run: overviewFrom(before.reader, before.whereabouts) },
        { ...after, run: overviewFrom(after.reader, after.whereabouts) },
      );
    }),
    { ...view("workers", () => cluster.unlessAway(workersViewOf(cluster, manager.load))), needsRedis: true },
  ];
}

async function runsViewOf({ runIndex, manager, readers }: Services, search: string, limit: number): Promise<RunsView> {
  const words = search.toLowerCase().split(/\s+/);
  const found = runIndex.all().filter((run) => words.every((word) => textOf(run).includes(word)));
  const { passedOver } = runIndex;
  const runs: Overview[] = [];

  for (const run of found.slice(0, limit)) {
    try {
      const whereabouts = await manager.stateOf(run);
      const summary = whereabouts.state === "halted" ? await readers.glanceAt(run) : storedSummary(run.dir);
      runs.push(summary ? overviewOf(run, whereabouts, summary) : overviewFrom(await readers.of(run), whereabouts));
    } catch (error) {
      passedOver.push({ name: basename(run.dir), problem: messageOf(error) });
    }
  }

  const folder = runIndex.dir === resolve(RUNS) ? undefined : shellWord(runIndex.dir);
  return { runs, matches: found.length, folder, passedOver };
}

function textOf({ dir, manifest: { id, settings, sources } }: IndexedRun): string {
  return [basename(dir), id, settings.command, showSetUp(settings), ...Object.values(sources)].join(" ").toLowerCase();
}
