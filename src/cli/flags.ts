export type Flag = [flags: string, description: string, isRepeatable?: boolean];

export const RUNTIME: Flag = [
  "--runtime <name>",
  "the OCI runtime, such as runsc (default: TILLGREEN_RUNTIME, or the engine's)",
];
const OUT: Flag = ["--out <dir>", "the run folder, new or empty (default: .tillgreen/runs/<id>)"];

export const LIMITS: Flag[] = [
  ["--timeout <time>", "time limit, such as 3 or 500ms (default: a task's own, or 10s)"],
  ["--memory <size>", "memory limit, such as 1g (default: a task's own, or 512m)"],
  ["--cpus <n>", "cores that a program may use (default: a task's own, or 1)"],
  RUNTIME,
];

export const JSON_SUMMARY: Flag = ["--json", "print summary.json on stdout"];
export const CONCURRENCY: Flag = ["--concurrency <n>", "checks at once (default: the number of cores)"];
export const CONTAINERS: Flag = [
  "--containers <mode>",
  "fresh for each check, or reused, which is much faster but isolates less (default: fresh)",
];
export const MODEL_CONCURRENCY: Flag = ["--model-concurrency <n>", "model calls at once (default: 8)"];
export const SAVE: Flag = ["--save <path>", "also write a single task's solution here"];

export const BUDGET: Flag[] = [
  ["--max-cost <usd>", "stop calling models once the whole run has cost this much"],
  ["--token-budget <n>", "the same in tokens, in and out, cached ones included"],
];

export const SELECTION: Flag[] = [
  ["--only <glob>", "only the tasks whose ids match, such as 'HumanEval/{0..9}' (repeatable)", true],
  ["--limit <n>", "only the first n tasks"],
  ["--holdout <file>", "use this dataset's tests, matched by id, as holdout"],
  ["--trust <sealed>", "refuse the tasks whose pass could be forged"],
  ...LIMITS,
  CONCURRENCY,
  CONTAINERS,
];

export const REDIS: Flag = [
  "--redis <url>",
  "a shared Redis, whose workers do the work (default: TILLGREEN_REDIS_URL, or none)",
];
export const QUEUE: Flag[] = [REDIS, ["--detach", "print the run's id and return at once; resume collects it"]];

export const WORKING: Flag[] = [
  CONCURRENCY,
  MODEL_CONCURRENCY,
  ["--max-timeout <time>", "the most time that a task may ask for (default: 5m)"],
  ["--max-memory <size>", "the most memory (default: 4g)"],
  ["--max-cpus <n>", "the most cores (default: all)"],
  ["--max-pids <n>", "the most processes (default: 1024)"],
  ["--max-output <size>", "the most output (default: 64m)"],
  ["--allow-image <glob>", "images that a task may name (repeatable; default: none but ours)", true],
  ["--allow-packages", "install the pip and npm packages that a task names"],
  RUNTIME,
];

export const SERVING: Flag[] = [
  ["--port <n>", "(default: 8484)"],
  ["--host <address>", "any but loopback needs TILLGREEN_TOKEN (default: 127.0.0.1)"],
  ["--allow-host <name>", "a further name by which clients may reach it (repeatable)", true],
  ["--runs <dir>", "where the run folders are (default: .tillgreen/runs)"],
  REDIS,
  ["--max-body <size>", "the largest request (default: 16m)"],
  ["--max-backlog <n>", "the most unfinished samples, over all runs (default: 100000)"],
  ["--max-waiting <n>", "the most POST requests that wait for an answer (default: 256)"],
];

export const BATCH: Flag[] = [
  OUT,
  ...QUEUE,
  JSON_SUMMARY,
  ...SELECTION,
  ["--k <list>", "the k of pass@k, such as 1,10 (default: 1,10,100 as samples allow)"],
];

export const LOOP: Flag[] = [
  ["--prompt <text>", "a task with no file, whose answer a judge scores"],
  ["--criterion <text...>", "what that answer must do (repeatable)"],
  ["--min-score <n>", "the judge's score to reach, from 1 to 5 (default: a task's own, or 4)"],
  ["--max-attempts <n>", "the hard cap on attempts (default: 4, or 3 for a rubric alone)"],
  ["--strategy <name>", "what a retry gets: critic, feedback or resample (default: critic)"],
  ["--samples <n>", "independent goes at each task (default: 1)"],
  ["--model <name>", "who writes: anthropic/NAME, openai/NAME or ollama/NAME (default: claude-opus-5)"],
  ["--critic-model <name>", "who diagnoses (default: the same)"],
  ["--judge-model <name>", "who judges (default: the same)"],
  ["--effort <level>", "none, minimal, low, medium, high, xhigh or max (default: the provider's)"],
  ["--critic-effort <level>", "the same for the critic (default: medium for Anthropic's)"],
  ["--temperature <t>", "from 0 to 2, for openai/ and ollama/ models"],
  ["--max-tokens <n>", "cap on one reply, thinking included (default: 16000, doubled if cut off)"],
  ["--bare-drafts", "ask for code in a Markdown block and not in JSON, which suits small models"],
  ["--replay <file|run>", "take the models' answers from a recording"],
  ...BUDGET,
  ["--price <model=in,out>", "a model's price in dollars a million tokens (repeatable)", true],
  MODEL_CONCURRENCY,
  SAVE,
];

const WRITING =
  /^--(strategy|model|critic-model|effort|critic-effort|temperature|max-tokens|replay|max-cost|token-budget|price) /;

export const FIX: Flag[] = [
  ["--max-attempts <n>", "the hard cap on attempts, of which the tree as it stands is the first (default: 5)"],
  ["--dry-run", "show and save a change that passes, but do not apply it"],
  ["--protect <glob>", "more files that the fix must leave alone (repeatable)", true],
  ["--allow <glob>", "protected files that it may change (repeatable)", true],
  ["--agent <command>", "a coding agent as the writer, which gets the feedback on stdin"],
  ["--signals", "a running agent as the writer, through the files in .claude/signals/"],
  ["--agent-timeout <time>", "how long an agent may take for one attempt (default: 30m)"],
  ["--setup <command>", "how to install the dependencies, once and with the network (default: detected)"],
  ["--apt <package>", "a Debian package that the tests need as well (repeatable)", true],
  ["--image <name>", "your own image (default: by the command, then by the project's files)"],
  ["--on-host", "run the command, and so every draft, with no container"],
  ["--timeout <time>", "time limit of a check (default: 5m)"],
  ["--memory <size>", "memory limit of a check (default: 4g)"],
  ["--cpus <n>", "cores that a check may use (default: all, up to 4)"],
  RUNTIME,
  ["--context-size <size>", "how much of the tree a request to a model may hold (default: 64k)"],
  ...LOOP.filter(([names]) => WRITING.test(names)),
  OUT,
  JSON_SUMMARY,
];

export const minPassRate = (usual: number): Flag => [
  "--min-pass-rate <r>",
  `the share of samples that must be solved for exit 0 (default: ${usual})`,
];
