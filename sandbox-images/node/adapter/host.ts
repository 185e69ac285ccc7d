// What a process is told by the host, and what it tells the host.

import { readFileSync, readSync, unlinkSync, writeSync } from "node:fs";

export const WIRE_DESCRIPTOR = 4;

const REPORT_DESCRIPTOR = 3;
const JOB_FILE = ".tillgreen-job.json";

/** A process may be started before there is a check. The supervisor sends a byte when its files are in place. */
export function awaitFiles(): void {
  if (readSync(REPORT_DESCRIPTOR, Buffer.alloc(1)) === 0) exit(1);
}

/** Reads the job and deletes it, so that no stack trace can quote from it. */
export function takeJob(): ReturnType<JSON["parse"]> {
  const job: unknown = JSON.parse(readFileSync(JOB_FILE, "utf8"));

  unlinkSync(JOB_FILE);
  return job;
}

/** Sends the host one line of JSON. */
export function report(type: string, fields: object = {}): void {
  const line = Buffer.from(`${JSON.stringify({ type, ...fields })}\n`);

  for (let written = 0; written < line.length;) written += writeSync(REPORT_DESCRIPTOR, line, written);
}

/** Taken now, since tests and solutions like to replace it. */
export const exit: (status: number) => never = process.exit.bind(process);
