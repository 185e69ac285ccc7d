// A browser cannot restore the place on a page that is drawn only once its data has come, so this does.

import { useLayoutEffect } from "preact/hooks";

interface Place {
  top: number;
  /** The address of the link that had the focus. */
  link?: string | null;
}

const PATIENCE_MS = 5000;

const places = new Map<string, Place>();

/** A new visit starts at the top. One that Back or Forward returns to is as it was left. */
export function usePlace(visit: string): void {
  useLayoutEffect(() => {
    const { top, link } = places.get(visit) ?? { top: 0 };
    const left = new AbortController();
    const listening = { signal: left.signal, passive: true };
    let isRestoring = true;

    const growth = new ResizeObserver(() => restore());
    const settle = (): void => {
      isRestoring = false;
      growth.disconnect();
    };

    const restore = (): void => {
      const target = [...document.querySelectorAll<HTMLElement>("main a")].find((a) => a.getAttribute("href") === link);

      scrollTo(0, top);
      (target ?? document.querySelector("main"))?.focus({ preventScroll: true });
      if (Math.abs(scrollY - top) < 1 && (target || !link)) settle();
    };

    const remember = (): void => {
      const focused = document.activeElement?.closest("main a");
      if (!isRestoring && history.state === visit)
        places.set(visit, { top: scrollY, link: focused?.getAttribute("href") });
    };

    history.scrollRestoration = "manual";
    growth.observe(document.body);
    restore();

    const timer = setTimeout(settle, PATIENCE_MS);
    for (const type of ["wheel", "keydown", "pointerdown"]) addEventListener(type, settle, listening);
    for (const type of ["scroll", "focusin", "click"]) addEventListener(type, remember, listening);

    return () => {
      settle();
      clearTimeout(timer);
      left.abort();
    };
  }, [visit]);
}
