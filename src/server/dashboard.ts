// The dashboard's page, and the views that it asks for. They change together, so they are no part of the API.

import { basename, resolve } from "node:path";
import type { Context } from "hono";
import { z } from "zod";
import { messageOf } from "../errors.js";
import { shellWord } from "../host/shell.js";
import { parseFields } from "../input/fields.js";
import { wholeNumber } from "../input/quantity.js";
import { RUNS } from "../record/folder.js";
import { storedSummary } from "../record/summary.js";
import { showSetUp } from "../report/facts.js";
import { comparisonViewOf } from "../report/views/comparison.js";
import { Groupings } from "../report/views/groups.js";
import { leagueViewOf } from "../report/views/league.js";
import { pageOf, viewAsJson } from "../report/views/page.js";
import {
  overviewFrom,
  overviewOf,
  runViewOf,
  type Overview,
  type ReadRun,
  type RunsView,
} from "../report/views/run.js";
import { storyOf } from "../report/views/story.js";
import type { Handler } from "./openapi.js";
import { Refusal } from "./refusal.js";
import type { IndexedRun } from "./run-index.js";
import { type Services, loadRunState, workOf } from "./services.js";
import { workersViewOf } from "./workers.js";

const Query = z.object({
  search: z.string().default(""),
  runs: z.string().default(""),
  limit: wholeNumber(1, 1_000_000).default(50),
  after: wholeNumber(0, Number.MAX_SAFE_INTEGER).optional(),
});

export function dashboardHandlers(services: Services): Handler[] {
  const { runIndex, readers } = services;
  const groupings = new Groupings();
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
  const readRun = async (id: string | undefined): Promise<ReadRun> => {
    const run = runIndex.find(id);
    const runState = await loadRunState(services, run);
    const reader = await readers.of(run);

    return { reader, run: { ...overviewFrom(reader, runState), id: run.id } };
  };

  return [
    { method: "get", path: "/", isOpen: true, handle: async (context) => context.html((page ??= pageOf())) },
    view("runs", (_context, { search, limit }) => runsViewOf(services, search, limit)),
    view("runs/:id", async ({ req }, { after }) => {
      const read = await readRun(req.param("id"));
      return { ...runViewOf(read, after), folder: shellWord(read.reader.folder.dir) };
    }),
    view("runs/:id/groups", async ({ req }) => groupings.viewOf(await readers.of(runIndex.find(req.param("id"))))),
    view("runs/:id/samples/:index", async ({ req }) => {
      const story = storyOf(await readers.of(runIndex.find(req.param("id"))), Number(req.param("index")));
      if (!story) throw new Refusal("not_found", "This run has no such sample.");
      return story;
    }),
    view("runs/:id/against/:later", async ({ req }) =>
      comparisonViewOf(await readRun(req.param("id")), await readRun(req.param("later")), groupings),
    ),
    view("league", async (_context, { runs }) => {
      const sides: ReadRun[] = [];
      for (const id of new Set(runs.split(","))) sides.push(await readRun(id));

      return leagueViewOf(sides, groupings);
    }),
    {
      ...view("workers", () => {
        const { cluster, manager } = workOf(services);
        return cluster.unlessAway(workersViewOf(cluster, manager.load));
      }),
      needsRedis: true,
    },
  ];
}

async function runsViewOf(services: Services, search: string, limit: number): Promise<RunsView> {
  const { runIndex, readers } = services;
  const words = search.toLowerCase().split(/\s+/);
  const found = runIndex.all().filter((run) => words.every((word) => textOf(run).includes(word)));
  const { passedOver } = runIndex;
  const runs: Overview[] = [];

  for (const run of found.slice(0, limit)) {
    try {
      const runState = await loadRunState(services, run);
      const summary = runState.state === "halted" ? await readers.readSummary(run) : storedSummary(run.dir);
      const overview = summary ? overviewOf(run, runState, summary) : overviewFrom(await readers.of(run), runState);
      runs.push({ ...overview, id: run.id });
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
