// The reporter that node:test is given. It prints nothing, since the names of tests that passed are hidden too.

import type { TestEvent } from "node:test/reporters";

export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  for await (const event of events) {
    Reflect.get(globalThis, "__tillgreen_hear")(event);
    yield "";
  }
}
