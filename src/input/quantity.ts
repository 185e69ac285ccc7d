import { z } from "zod";
import { taking } from "./fields.js";
import { Float } from "./value.js";

export const KIB = 1024;
export const MIB = 1024 * KIB;
export const GIB = 1024 * MIB;

export const TIME_UNITS = new Map(Object.entries({ "": 1, ms: 0.001, s: 1, m: 60, min: 60, h: 3600 }));

const SIZE_UNITS = new Map(
  Object.entries({ "": 1, k: KIB, m: MIB, g: GIB }).flatMap(([unit, bytes]): [string, number][] => [
    [unit, bytes],
    [`${unit}b`, bytes],
    [`${unit}i`, bytes],
    [`${unit}ib`, bytes],
  ]),
);

/** It takes a number, or text as on the command line, such as "4", "500ms" or "1g". */
export type Quantity = z.ZodType<number, number | string>;

/** A number, or text such as "1.5s", within bounds. `expected` completes "must be ...". */
export function quantity(
  expected: string,
  accept: (value: number) => boolean,
  units: Map<string, number> = new Map([["", 1]]),
): Quantity {
  return taking<number | string>({ type: ["string", "number"], pattern: String.raw`^\s*[\d.]` }).transform(
    (input, context) => {
      const value = amountOf(input, units);
      if (Number.isFinite(value) && accept(value)) return value;

      context.addIssue({ code: "custom", message: `must be ${expected}` });
      return z.NEVER;
    },
  );
}

function amountOf(input: unknown, units: Map<string, number>): number {
  if (typeof input === "number") return input;
  if (input instanceof Float) return input.value;
  if (typeof input !== "string") return NaN;

  const [, digits, unit = ""] = /^(\d+(?:\.\d*)?(?:e-?\d+)?|\.\d+) ?([a-z]*)$/.exec(input.trim().toLowerCase()) ?? [];
  return Number(digits) * (units.get(unit) ?? NaN);
}

export function wholeNumber(least: number, most: number): Quantity {
  return quantity(
    `a whole number from ${least} to ${most}`,
    (value) => Number.isInteger(value) && value >= least && value <= most,
  );
}

export function size(expected: string, least: number, most: number): Quantity {
  return quantity(expected, (bytes) => bytes >= least && bytes <= most, SIZE_UNITS).transform(Math.round);
}

export function showSize(bytes: number): string {
  const [unit, name] =
    bytes >= GIB ? [GIB, "GiB"] : bytes >= MIB ? [MIB, "MiB"] : bytes >= KIB ? [KIB, "KiB"] : [1, "B"];
  return `${Number((bytes / unit).toFixed(1))} ${name}`;
}
