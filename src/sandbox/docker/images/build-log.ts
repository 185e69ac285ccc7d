// The output of a build, a pull or an installer: what is shown while it goes on, and what is quoted if it fails.

import { createInterface } from "node:readline";
import { stripVTControlCharacters } from "node:util";
import { z } from "zod";
import { TillgreenError } from "../../../errors.js";
import { jsonIn } from "../../../input/text.js";

const PROGRESS_EVERY_MS = 5000;
const LINES_KEPT = 200;
const LINES_QUOTED = 25;
const LONGEST_LINE = 300;

const BUILDER_NOISE = /^(--->|Remov(ing|ed) intermediate container |Successfully (built|tagged) )/;
const NO_CONNECTION =
  /failure resolving|failure in name resolution|could not (connect|resolve)|connection (refused|timed out)|ProxyError|certificate.verify.failed|ECONNREFUSED|ENOTFOUND|EAI_AGAIN|no such host/i;
const NO_ACCESS = /\b40[13] (Error|Unauthorized|Forbidden)|\bE40[13]\b/;
const ERROR_LINE = /^(E:|error\b|fatal\b|npm (ERR!|error)|ERR_|\w+Error\b)|not found$/i;

const Line = z.object({
  stream: z.string().optional(),
  status: z.string().optional(),
  progress: z.string().optional(),
  error: z.string().optional(),
  errorDetail: z.object({ message: z.string().optional() }).optional(),
});

/** The engine or a program in it has failed. The message is its own final error. */
export class StepFailed extends Error {}

export class BuildLog {
  private lines: string[] = [];
  private pending = "";
  private shownAt = performance.now();

  /** No line that is shown or quoted holds one of the `secrets`, or the user and password of a URL. */
  constructor(
    private readonly notify: (message: string) => void = () => {},
    private readonly secrets: readonly string[] = [],
  ) {}

  write(text: string): void {
    const lines = (this.pending + text).split(/[\r\n]/);
    this.pending = (lines.pop() ?? "").slice(-10 * LONGEST_LINE);

    for (const line of lines) this.add(line);
  }

  /** Waits for a build, pull or import. The engine reports their failures in a line of a 200 response. */
  async follow(progress: NodeJS.ReadableStream): Promise<void> {
    let problem: string | undefined;

    for await (const json of createInterface({ input: progress })) {
      const { stream, status, progress: bar = "", error, errorDetail } = Line.safeParse(jsonIn(json)).data ?? {};

      this.write(stream ?? (status ? `${status} ${bar}\n` : ""));
      problem ??= errorDetail?.message ?? error;
    }

    if (problem !== undefined) throw new StepFailed(problem);
  }

  /** The cause first, then the remedy, then the end of the log. */
  failure(what: string, finalError: string, advice: string): TillgreenError {
    this.write("\n");

    const { lines } = this;
    const networkError = lines.find((line) => NO_CONNECTION.test(line) || NO_ACCESS.test(line));
    const errors = lines.filter((line) => ERROR_LINE.test(line)).slice(0, 2);

    // The engine's words say more than the log only when no program got as far as failing.
    const hasRun = /non-zero code|exit code/.test(finalError);
    const cause = hasRun ? (networkError ?? (errors.join(" ") || lines.at(-1)) ?? finalError) : this.masked(finalError);
    const remedy = hasRun && networkError ? remedyFor(networkError) : advice;
    const end = lines.length > 1 ? ["Its log ends:", ...lines.slice(-LINES_QUOTED)] : [];

    return new TillgreenError([`${what}: ${cause.trim()}`, remedy, ...end].filter(Boolean).join("\n"));
  }

  private add(written: string): void {
    const line = this.masked(stripVTControlCharacters(written)).trim().slice(0, LONGEST_LINE);
    if (line === "" || BUILDER_NOISE.test(line)) return;

    // What an earlier step complained of did not stop it.
    if (/^Step \d+\/\d+ : /.test(line)) this.lines = [];
    else this.lines = [...this.lines.slice(1 - LINES_KEPT), line];

    if (performance.now() - this.shownAt < PROGRESS_EVERY_MS) return;
    this.shownAt = performance.now();
    this.notify(`  ${line.slice(0, 110)}`);
  }

  private masked(text: string): string {
    return this.secrets
      .reduce((rest, secret) => rest.replaceAll(secret, "****"), text)
      .replace(/(?<=:\/\/)[^/\s]+@/g, "****@");
  }
}

function remedyFor(networkError: string): string {
  return NO_ACCESS.test(networkError)
    ? "Check the user and password for that registry."
    : "Check the engine's network, and HTTP_PROXY and HTTPS_PROXY.";
}
