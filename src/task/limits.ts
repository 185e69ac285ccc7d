import { z } from "zod";
import { Float } from "./value.js";

const KIB = 1024;
const MIB = 1024 * KIB;
const GIB = 1024 * MIB;

/** The limits of one check: `timeout` in seconds, `memory` and `output` in bytes. */
export const Limits = z.object({
  timeout: z.number(),
  memory: z.number(),
  cpus: z.number(),
  pids: z.number(),
  output: z.number(),
});
export type Limits = z.infer<typeof Limits>;

export const DEFAULT_LIMITS: Limits = { timeout: 10, memory: 512 * MIB, cpus: 1, pids: 64, output: MIB };

const TIME_UNITS = new Map(Object.entries({ "": 1, ms: 0.001, s: 1, m: 60, min: 60, h: 3600 }));

const SIZE_UNITS = new Map(
  Object.entries({ "": 1, k: KIB, m: MIB, g: GIB }).flatMap(([unit, bytes]): [string, number][] => [
    [unit, bytes],
    [`${unit}b`, bytes],
    [`${unit}i`, bytes],
    [`${unit}ib`, bytes],
  ]),
);

/** A number, or text such as "1.5s", within bounds. `expected` completes "must be ...". */
export function quantity(
  expected: string,
  accept: (value: number) => boolean,
  units: Map<string, number> = new Map([["", 1]]),
): z.ZodType<number> {
  return z.unknown().transform((input, context) => {
    const value = amountOf(input, units);
    if (Number.isFinite(value) && accept(value)) return value;

    context.addIssue({ code: "custom", message: `must be ${expected}` });
    return z.NEVER;
  });
}

function amountOf(input: unknown, units: Map<string, number>): number {
  if (typeof input === "number") return input;
  if (input instanceof Float) return input.value;
  if (typeof input !== "string") return NaN;

  const [, digits, unit = ""] = /^(\d+(?:\.\d*)?(?:e-?\d+)?|\.\d+) ?([a-z]*)$/.exec(input.trim().toLowerCase()) ?? [];
  return Number(digits) * (units.get(unit) ?? NaN);
}

export function wholeNumber(least: number, most: number): z.ZodType<number> {
  return quantity(
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );
}

export function size(expected: string, least: number, most: number): z.ZodType<number> {
  return quantity(expected, (bytes) => bytes >= least && bytes <= most, SIZE_UNITS).transform(Math.round);
}

/** Limits as people write them, in a task file or on the command line. */
export const writtenLimits = {
  timeout: quantity(
    "a time from 1ms to 24h, such as 10s or 500ms",
    (seconds) => seconds >= 0.001 && seconds <= 86_400,
    TIME_UNITS,
  ).optional(),
  memory: size("a size from 32m to 1024g, such as 512m or 2g", 32 * MIB, 1024 * GIB).optional(),
  cpus: quantity("a number of cores from 0.05 to 256", (cpus) => cpus >= 0.05 && cpus <= 256).optional(),
  pids: wholeNumber(2, 32_768).optional(),
  output: size("a size from 1 byte to 256m, such as 64k or 1m", 1, 256 * MIB).optional(),
};

export function withLimits(base: Limits, overrides: Partial<Limits> = {}): Limits {
  return {
    timeout: overrides.timeout ?? base.timeout,
    memory: overrides.memory ?? base.memory,
    cpus: overrides.cpus ?? base.cpus,
    pids: overrides.pids ?? base.pids,
    output: overrides.output ?? base.output,
  };
}

export function showSize(bytes: number): string {
  const [unit, name] =
    bytes >= GIB ? [GIB, "GiB"] : bytes >= MIB ? [MIB, "MiB"] : bytes >= KIB ? [KIB, "KiB"] : [1, "B"];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
