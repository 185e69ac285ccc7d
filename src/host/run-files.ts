import { join } from "node:path";

/** What a run folder holds. */
export const FILES = {
  manifest: "run.json",
  tasks: join("inputs", "tasks.jsonl"),
  samples: join("inputs", "samples.jsonl"),
  cases: join("inputs", "cases"),
  trees: join("inputs", "trees"),
  tree: join("inputs", "tree.tar"),
  withheld: join("inputs", "withheld.json"),
  protected: join("inputs", "protected.txt"),
  events: "events.jsonl",
  results: "results.jsonl",
  generated: "samples.jsonl",
  summary: "summary.json",
  solutions: "solutions",
};
