import { TillgreenError } from "../../errors.js";
import {
  type Act,
  asSandboxError,
  type Command,
  type ContainerSpec,
  type OpenContainer,
  SandboxFault,
} from "../sandbox.js";
import type { Container } from "./container.js";
import type { ContainerSource } from "./lease.js";

/** Does what `Sandbox.open` promises. */
export async function openContainer(
  source: ContainerSource,
  given: ContainerSpec,
  program: Command,
  signal?: AbortSignal,
): Promise<OpenContainer> {
  const [containerSpec, warmStart] = [{ ...given, removesItself: true }, { candidate: program }];

  const open = async (container: Container): Promise<OpenContainer> => {
    const close = (): void => source.giveBack(container, containerSpec, warmStart, false);
    const act: Act = (action, stop) =>
      container.act(action, containerSpec.limits, stop).finally(() => container.keepProcessAlive(false));

    try {
      const { problem } = await act({ type: "open", program });
      if (problem) throw new TillgreenError(`The image has no ${program.argv[0]}. Name one that has.`);
      signal?.throwIfAborted();

      return { act, close };
    } catch (error) {
      close();
      signal?.throwIfAborted();

      throw asSandboxError(error);
    }
  };

  signal?.throwIfAborted();
  const waiting = source.take(containerSpec, warmStart);
  if (!waiting) return open(source.make(containerSpec));

  // It may have died while it waited.
  return open(waiting).catch((error: unknown) => {
    if (!(error instanceof SandboxFault)) throw error;

    return open(source.make(containerSpec));
  });
}
