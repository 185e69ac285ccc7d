import { runtimeIn } from "../host/environment.js";
import { chosenRedis } from "../queue/redis/shared.js";
import { counted, inline } from "../record/wording.js";
import { doctor, type Finding } from "../setup/doctor.js";
import { EXIT } from "./exit.js";
import type { Flags } from "./flags.js";
import { colour, printJson } from "./terminal.js";

export async function doctorCommand(flags: Flags, signal: AbortSignal): Promise<void> {
  const { env } = process;
  const [runtime, given] = [flags.runtime, flags.redis].map((flag) => (typeof flag === "string" ? flag : undefined));
  const findings: Finding[] = [];

  for await (const finding of doctor({
    env,
    signal,
    runtime: runtimeIn({ runtime, env }),
    redis: chosenRedis(given, env),
  })) {
    findings.push(finding);
    if (!flags.json) print(finding);
  }

  const problems = findings.filter(({ status }) => status === "problem").length;
  if (flags.json) printJson({ ok: problems === 0, findings });
  else process.stdout.write(`\n${problems === 0 ? "This machine is ready." : `${counted(problems, "problem")}.`}\n`);

  process.exitCode = problems === 0 ? EXIT.success : EXIT.notGreen;
}

function print({ name, status, detail, remedy }: Finding): void {
  const paint = process.stdout.isTTY ? { ok: colour.green, note: colour.yellow, problem: colour.red }[status] : String;
  process.stdout.write(`${paint(status.padEnd(9))}${name.padEnd(12)}${inline(detail)}\n`);
  if (remedy) process.stdout.write(`${" ".repeat(21)}${inline(remedy)}\n`);
}
