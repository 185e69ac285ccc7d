import { useEffect, useState } from "preact/hooks";
import { Trouble, useSource } from "./source.js";

const RETRY_MS = 2000;

export interface Asked<View> {
  /** The last one that came, even if there has been trouble since. */
  view?: View;
  trouble?: Trouble;
}

/**
 * Asks for a view whenever `inputs` change, and again every so often while the page is in sight. `ask` is given the
 * view that it gave last. Only one request is ever under way, so a slow server is never asked faster than it answers.
 */
export function useView<View>(
  ask: (last: View | undefined) => Promise<View>,
  inputs: unknown[],
  everyMs?: number,
): Asked<View> {
  const { file } = useSource();
  const [asked, setAsked] = useState<Asked<View>>({});

  useEffect(() => {
    let last: View | undefined;
    let timer: number | undefined;
    let isWanted = true;

    const round = async (): Promise<void> => {
      let pause = everyMs;
      try {
        if (!last || !document.hidden) last = await ask(last);
        if (isWanted) setAsked({ view: last });
      } catch (error) {
        const trouble = error instanceof Trouble ? error : new Trouble("internal", String(error));
        if (isWanted) setAsked(({ view }) => ({ view, trouble }));
        pause = trouble.code === "unauthorized" ? undefined : RETRY_MS;
      }

      if (isWanted && !file && pause !== undefined) timer = window.setTimeout(() => void round(), pause);
    };
    void round();

    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, inputs);

  return asked;
}
