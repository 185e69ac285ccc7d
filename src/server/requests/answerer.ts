import { reader } from "../../commands/options/option.js";
import { TillgreenError } from "../../errors.js";
import { stringifyJson } from "../../input/exact-json.js";
import { type FileRecord, recordOf, recordsUnder } from "../../input/file-record.js";
import { SentTasks } from "../../task/entries.js";
import { optionsOf, readBody } from "../bodies.js";
import { Refusal } from "../refusal.js";
import {
  BATCH_OPTIONS,
  BatchRequest,
  type BatchRow,
  type CheckReply,
  CheckRequest,
  ExecRequest,
  fieldFor,
} from "../schemas.js";
import { checkBatch, type Checked } from "./batch.js";
import { Catalogue } from "./catalogue.js";
import { Examinations } from "./examinations.js";
import { execFor } from "./exec.js";
import { runCode, type RunCodeReply, RunCodeRequest, secondsToAnswer } from "./fusion.js";
import { Overdue } from "./overdue.js";
import type { RequestQueue } from "./queue.js";
import { type Catalogues, readSamples } from "./samples.js";

export type RequestType = "exec" | "check" | "batch" | "run_code";

/** An HTTP request that waits for its answer. `arrived` is a time as from Date.now. */
export interface RawRequest {
  type: RequestType;
  sent: Buffer;
  arrived: number;
}

const readOptions = reader(BATCH_OPTIONS);

const NO_VERDICT = { passed: null, verdict: null, trust: null, tests_passed: null, tests_total: null };

/** From a request's body to its reply's. */
export class Answerer {
  private readonly examinations = new Examinations();
  private readonly overdue = new Overdue<RunCodeReply>();

  /** `allowsReuse` is the operator's choice, and `served` the operator's tasks. */
  constructor(
    private readonly allowsReuse: boolean,
    private readonly served?: Catalogue,
  ) {}

  async answer(queue: RequestQueue, { type, sent, arrived }: RawRequest, signal: AbortSignal): Promise<string> {
    if (type === "check") return stringifyJson(await this.check(queue, sent, signal));
    if (type === "batch") return stringifyJson({ results: await this.batch(queue, sent, signal) });

    if (type === "exec") {
      const { body } = await readBody(sent, ExecRequest);
      const { reuses } = this.rulesOf({ containers: body.containers });

      return JSON.stringify(await execFor(queue, body, { reuses, signal }));
    }

    const { body } = await readBody(sent, RunCodeRequest);
    const { reuses } = this.rulesOf({ containers: body.containers });
    const deadline = arrived + 1000 * secondsToAnswer(body);
    const run = (own: AbortSignal): Promise<RunCodeReply> => runCode(queue, body, { reuses, signal: own });

    return JSON.stringify(await this.overdue.answer(sent, { deadline, signal }, run));
  }

  private async check(queue: RequestQueue, sent: Buffer, signal: AbortSignal): Promise<CheckReply> {
    const { body, record } = await readBody(sent, CheckRequest);
    const { task, task_id, solution, completion, files, patch, ...options } = body;

    if ((task === undefined) === (task_id === undefined))
      throw new TillgreenError('Give the "task", or the "task_id" of one of the server\'s, and only one of them.');
    if ([solution ?? completion, files, patch].filter((given) => given !== undefined).length !== 1)
      throw new TillgreenError(
        'Give the candidate as "solution", "completion", "files" or "patch", and only one of them.',
      );

    const rules = this.rulesOf(options);

    const [checked] = await this.withTasks(task && recordsUnder("task", record), rules, async (catalogues) => {
      const sample = { ...(task_id !== undefined && { task_id }), solution, completion, files, patch };
      const samples = await readSamples([recordOf(sample, "the body")], catalogues);

      return checkBatch({ queue, examinations: this.examinations }, samples, rules, signal);
    });

    if (checked && "reply" in checked) return checked.reply;
    throw checked?.error;
  }

  private async batch(queue: RequestQueue, sent: Buffer, signal: AbortSignal): Promise<BatchRow[]> {
    const { body, record } = await readBody(sent, BatchRequest);
    const { tasks = [], samples: given, ...options } = body;
    if (given.length === 0) return [];

    const rules = this.rulesOf(options);

    return this.withTasks(tasks.length > 0 ? recordsUnder("tasks", record) : undefined, rules, async (catalogues) => {
      const samples = await readSamples(recordsUnder("samples", record), catalogues);
      const checked = await checkBatch({ queue, examinations: this.examinations }, samples, rules, signal);

      return checked.map((each, index) => rowOf(samples[index]?.named.id ?? "", each));
    });
  }

  /** Calls `use` with the tasks that a request may name, and then closes those that the request sent. */
  private async withTasks<Value>(
    records: FileRecord[] | undefined,
    { dataset }: { dataset?: string },
    use: (catalogues: Catalogues) => Promise<Value>,
  ): Promise<Value> {
    const own = records && (await Catalogue.load(new SentTasks(records), { selection: { dataset }, onBad: "refuse" }));

    try {
      return await use({ sent: own, served: this.served });
    } finally {
      own?.set.close();
    }
  }

  private rulesOf(fields: object): ReturnType<typeof readOptions> & { reuses: boolean } {
    const options = readOptions(optionsOf(fields));

    return { ...options, reuses: this.allowsReuse && options.containers !== "fresh" };
  }
}

/** A bug fails the whole request, and so is logged. */
function rowOf(task_id: string, checked: Checked): BatchRow {
  if ("reply" in checked) return { task_id, ...checked.reply };

  const refusal = Refusal.of(checked.error, fieldFor);
  if (refusal.code === "internal") throw checked.error;

  return { task_id, ...NO_VERDICT, ...refusal.body };
}
