import { expect, test } from "vitest";
import { RateMeter } from "../../src/worker/rate-meter.js";

test("a rate is over the last ten whole seconds", () => {
  let now = 500;
  const meter = new RateMeter(() => now);
  for (let count = 0; count < 30; count++) meter.add();

  const readings = [900, 1000, 10_999, 11_000].map((time) => ((now = time), meter.read()));

  expect(readings).toEqual([0, 3, 3, 0]);
});
