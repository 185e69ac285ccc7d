import { expect, test } from "vitest";
import { Removals } from "../../src/sandbox/docker/removals.js";
import { ownerLabels } from "../../src/sandbox/docker/sweep.js";
import { containersOf, engine, image } from "../support/docker.js";

test("a container that the engine kept, though it answered 404, is removed later, and one in use is not", async () => {
  const names = ["given-up", "in-use"].map((name) => `tillgreen-${name}-${process.pid}`);
  const removals = new Removals(engine);

  // It is not there yet, as in an engine that has still to load its containers.
  removals.discard({ name: names[0], hangUp() {}, ended: async () => {} } as any);
  await removals.finish();

  const [, inUse] = await Promise.all(
    names.map((name) =>
      engine.createContainer({ name, Image: image, Cmd: ["true"], Labels: ownerLabels(), NetworkDisabled: true }),
    ),
  );
  await removals.retry();
  const left = await containersOf(process.pid);
  await inUse!.remove();

  expect(left.map(({ Id }) => Id)).toEqual([inUse!.id]);
});
