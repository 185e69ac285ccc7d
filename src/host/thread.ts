import { parentPort, Worker } from "node:worker_threads";
import { type BirpcReturn, createBirpc } from "birpc";

export interface Thread<Remote extends object> {
  /** The functions that the thread offers. A call rejects if the thread dies. */
  calls: BirpcReturn<Remote, object>;
  stop(): Promise<void>;
}

/** Runs a module in a thread, which may call `offered`. Only plain data goes either way. */
export function startThread<Remote extends object>(
  module: URL,
  offered: object,
  onDeath: (error: Error) => void,
): Thread<Remote> {
  const thread = new Worker(module);
  const calls = callsOver<Remote>(thread, offered);

  thread.once("error", (error: Error) => {
    calls.$close(error);
    onDeath(error);
  });

  return { calls, stop: () => thread.terminate().then(() => calls.$close()) };
}

/** The thread's own end. It returns the functions that its parent offers. */
export function offerToParent<Parent extends object>(offered: object): BirpcReturn<Parent, object> {
  if (!parentPort) throw new TypeError("this module runs in a thread");

  return callsOver<Parent>(parentPort, offered);
}

function callsOver<Remote extends object>(
  port: Worker | NonNullable<typeof parentPort>,
  offered: object,
): BirpcReturn<Remote, object> {
  return createBirpc<Remote, object>(offered, {
    post: (message) => port.postMessage(message),
    on: (listener) => port.on("message", listener),
    timeout: -1,
  });
}
