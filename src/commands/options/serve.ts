import { listOf, words } from "../../input/fields.js";
import { size, wholeNumber } from "../../input/quantity.js";
import { declared, option, withHelp } from "./option.js";
import { RUN_OPTIONS } from "./run.js";
import { WORK_OPTIONS } from "./worker.js";

export const SERVE_OPTIONS = {
  port: declared(wholeNumber(0, 65_535).default(8484), { value: "<n>", help: "(default: 8484)" }),
  host: declared(words.transform((host) => host.replace(/^\[(.*)\]$/, "$1")).default("127.0.0.1"), {
    value: "<address>",
    help: "any but loopback needs TILLGREEN_TOKEN (default: 127.0.0.1)",
  }),
  allowHost: declared(listOf(words.regex(/^[\w.-]+$/, "must be a name without a scheme or a port")).default([]), {
    value: "<name>",
    help: "a further name by which clients may reach it",
    isRepeatable: true,
  }),
  runs: option(words, { value: "<dir>", help: "where the run folders are (default: .tillgreen/runs)" }),
  tasks: option(listOf(words), {
    value: "<path>",
    help: "tasks that requests may name by id: a file, a dataset or a folder",
    isRepeatable: true,
  }),
  dataset: RUN_OPTIONS.dataset,
  exclude: RUN_OPTIONS.exclude,
  skipBadTasks: RUN_OPTIONS.skipBadTasks,
  redis: RUN_OPTIONS.redis,
  maxBody: declared(size("a size from 1k to 256m, such as 16m", 2 ** 10, 2 ** 28).default(2 ** 24), {
    value: "<size>",
    help: "the largest request (default: 16m)",
  }),
  maxBacklog: declared(wholeNumber(1, 100_000_000).default(100_000), {
    value: "<n>",
    help: "the most unfinished samples, over all runs (default: 100000)",
  }),
  maxWaiting: declared(wholeNumber(1, 100_000).default(256), {
    value: "<n>",
    help: "the most POST requests that wait for an answer (default: 256)",
  }),
  ...WORK_OPTIONS,
  containers: withHelp(
    WORK_OPTIONS.containers,
    "with reused, requests get those unless they ask for fresh ones (default: fresh)",
  ),
};
