import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { SandboxFault, Starved } from "../../src/sandbox/sandbox.js";
import { Throttle } from "../../src/sandbox/throttle.js";

/** Checks on a machine that starves them when more than `room` run at once. */
function machine(room: number) {
  const notices: string[] = [];
  const throttle = new Throttle((message) => notices.push(message));
  const crowds: number[] = [];
  let running = 0;

  const check = (signal?: AbortSignal) =>
    throttle.run(async () => {
      running += 1;
      await nextTurn();
      crowds.push(running);

      const isStarved = running > room;
      await nextTurn();
      running -= 1;

      if (isStarved) throw new Starved("too busy");
      return "done";
    }, signal);

  return { throttle, check, crowds, notices };
}

test.each([32, 8, 1])("with room for %i, all of 32 checks get done", async (room) => {
  const { check, crowds, notices } = machine(room);

  expect(new Set(await Promise.all(Array.from({ length: 32 }, () => check())))).toEqual(new Set(["done"]));
  expect([crowds[0], notices.length]).toEqual([32, room === 32 ? 0 : 1]);
});

test("a check is given up only once it has starved alone", async () => {
  const { check, crowds } = machine(0);
  const outcomes = await Promise.allSettled(Array.from({ length: 32 }, () => check()));

  expect(outcomes.every(({ status }) => status === "rejected")).toBe(true);
  expect(crowds.filter((crowd) => crowd === 1)).toHaveLength(32);
});

test("other faults are not tried again, and a check that waits can be abandoned", async () => {
  const { throttle, check } = machine(0);
  let tries = 0;

  await expect(throttle.run(() => Promise.reject(new SandboxFault(`try ${++tries}`)))).rejects.toThrow("try 1");
  await Promise.allSettled([check(), check()]);

  const leaving = new AbortController();
  const outcomes = Promise.allSettled([check(), check(leaving.signal)]);
  leaving.abort("left");

  expect(await outcomes).toMatchObject([{ reason: expect.any(Starved) }, { reason: "left" }]);
});
