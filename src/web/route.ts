// All that a page shows follows from the part of its address after the #, so any view can be passed on as a link.

import { useLayoutEffect, useState } from "preact/hooks";

export type Query = Record<string, string | undefined>;

export interface Route {
  path: string[];
  query: Query;
  /** Names the entry of the browser's history, to which Back and Forward return. */
  visit: string;
}

export function href(path: readonly (string | number)[], query: Query = {}): string {
  const search = new URLSearchParams(Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : [])));
  return `#/${path.map(encodeURIComponent).join("/")}${search.size > 0 ? `?${search.toString()}` : ""}`;
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);

  useLayoutEffect(() => {
    const follow = (): void => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);

  return route;
}

/** Changes the query without adding to the history, so that Back leads to the page before. */
export function amendQuery(changes: Query): void {
  const { path, query } = currentRoute();
  replaceAddress(href(path, { ...query, ...changes }));
}

export function replaceAddress(address: string): void {
  history.replaceState(history.state, "", address);
  dispatchEvent(new Event("hashchange"));
}

function currentRoute(): Route {
  const [, path = "", search] = /^#?([^?]*)\??(.*)/s.exec(location.hash) ?? [];
  if (typeof history.state !== "string") history.replaceState(String(Math.random()), "");

  return {
    path: path.split("/").filter(Boolean),
    query: Object.fromEntries(new URLSearchParams(search)),
    visit: history.state,
  };
}
