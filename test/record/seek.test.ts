import { expect, test } from "vitest";
import { offsetNear } from "../../src/record/seek.js";
import { fileWith, read } from "../support/files.js";

test("any event of a long record is found by reading little of it", async () => {
  const lines = Array.from({ length: 5000 }, (_, index) =>
    JSON.stringify({
      seq: index + 1,
      type: "stopped",
      time: "2026-01-01T00:00:00.000Z",
      reason: "x".repeat(index % 700),
    }),
  );
  const path = fileWith("events.jsonl", `${lines.join("\n")}\n{"seq": 50`);

  for (const seq of [0, 1, 2500, 4999, 5000, 9999]) {
    const [offset, wanted] = [
      await offsetNear(path, seq),
      lines.slice(0, seq).reduce((total, line) => total + line.length + 1, 0),
    ];

    expect(offset).toBeLessThanOrEqual(wanted);
    expect(wanted - offset).toBeLessThan(70_000);
    expect(offset === 0 || read(path)[offset - 1] === "\n").toBe(true);
  }
});
