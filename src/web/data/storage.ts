type Kind = "localStorage" | "sessionStorage";

/** What the browser would not store still holds until the page is closed. */
const unstored = new Map<string, string | undefined>();

export function recall(name: string): string | undefined {
  if (unstored.has(name)) return unstored.get(name);

  try {
    return sessionStorage.getItem(`tillgreen.${name}`) ?? localStorage.getItem(`tillgreen.${name}`) ?? undefined;
  } catch {
    return undefined;
  }
}

export function store(name: string, value: string | undefined, kind: Kind = "localStorage"): void {
  try {
    for (const storage of [sessionStorage, localStorage]) storage.removeItem(`tillgreen.${name}`);
    if (value !== undefined) window[kind].setItem(`tillgreen.${name}`, value);
  } catch {
    unstored.set(name, value);
  }
}
