import { showCall, showValue, type Adapter } from "../languages/adapters/adapter.js";
import { adapterFor } from "../languages/languages.js";
import type { Case, Suite, Task } from "../task/task.js";
import { differenceBetween } from "./compare.js";
import { lineDifference } from "./text-compare.js";

interface PlacedCase {
  place: string;
  item: Case;
  tolerance: number;
}

/** The pairs of cases, in the tests and the holdout together, that want different things of the same call. */
export function contradictionsIn(task: Task): string[] {
  return [...contradictoryCalls(task, adapterFor(task.language)), ...contradictoryOutputs(task)];
}

function contradictoryOutputs(task: Task): string[] {
  const first = new Map<string, { place: string; output: string; tolerance: number }>();
  const found: string[] = [];

  for (const name of ["tests", "holdout"] as const) {
    const suite = task[name];
    if (suite?.kind !== "stdio") continue;

    for (const [index, { input, output }] of suite.cases.entries()) {
      const place = `${name}.stdio[${index}]`;
      const rival = first.get(input);

      if (!rival) first.set(input, { place, output, tolerance: suite.tolerance });
      else if (lineDifference(output, rival.output, suite.tolerance + rival.tolerance)) {
        found.push(`${rival.place} and ${place} want different output for the same input`);
      }
    }
  }

  return found;
}

function contradictoryCalls(task: Task, adapter: Adapter): string[] {
  const wish = (item: Case): string =>
    "raises" in item ? `raise ${item.raises}` : `return ${showValue(adapter, item.returns)}`;

  const earlier = new Map<string, PlacedCase[]>();
  const found: string[] = [];

  for (const current of [...placed("tests", task.tests), ...placed("holdout", task.holdout)]) {
    // A function can tell 1 from 1.0, and the order of a dict, so only arguments that are written alike are the same.
    const key = JSON.stringify(current.item.args);
    const sameCall = earlier.get(key) ?? [];
    const rival = sameCall.find((other) => !areCompatible(other, current, adapter));

    if (rival) {
      const call = showCall(adapter, task.entry_point, current.item.args);
      found.push(
        `${rival.place} wants ${call} to ${wish(rival.item)}, but ${current.place} wants it to ${wish(current.item)}`,
      );
    }

    sameCall.push(current);
    earlier.set(key, sameCall);
  }

  return found;
}

function placed(name: string, suite: Suite | undefined): PlacedCase[] {
  if (suite?.kind !== "cases") return [];

  return suite.cases.map((item, index) => ({ place: `${name}.cases[${index}]`, item, tolerance: suite.tolerance }));
}

function areCompatible(
  { item: a, tolerance }: PlacedCase,
  { item: b, tolerance: otherTolerance }: PlacedCase,
  { errors }: Adapter,
): boolean {
  if ("returns" in a && "returns" in b) return !differenceBetween(a.returns, b.returns, tolerance + otherTolerance);
  if ("raises" in a && "raises" in b) return errors.canBeBoth(a.raises, b.raises);

  return false;
}
