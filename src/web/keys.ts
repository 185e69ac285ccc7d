export const SHORTCUTS: [keys: string[], meaning: string][] = [
  [["j", "k"], "The next or the previous row or attempt"],
  [["Enter"], "Open it"],
  [["[", "]"], "The previous or the next page or sample"],
  [["/"], "Search"],
  [["u"], "Up, to the run or to all runs"],
  [["r", "w"], "Runs, or workers"],
  [["t"], "Light or dark"],
  [["?"], "This list"],
];

/** An element with `data-key` is used by that key, and j and k move between those with `data-stop`. */
export function listenForKeys(): void {
  addEventListener("keydown", (event) => {
    const { key, target, metaKey, ctrlKey, altKey } = event;
    // On many keyboards a bracket is typed with AltGr or Option.
    const isChord = metaKey || ((ctrlKey || altKey) && !/^[[\]]$/.test(key));
    if (isChord || document.querySelector("dialog[open]")) return;

    if (target instanceof HTMLElement && target.matches("input:not([type=checkbox]), select")) {
      if (target.matches("[type=search]") && (key === "Enter" || key === "ArrowDown")) move(event, 1);
      return;
    }
    if (key === "j" || key === "k") return move(event, key === "j" ? 1 : -1);

    const element = [...document.querySelectorAll<HTMLElement>("[data-key]")].find(
      ({ dataset }) => dataset.key === key,
    );
    if (!element) return;

    event.preventDefault();
    if (element instanceof HTMLInputElement) element.focus();
    else element.click();
  });
}

function move(event: KeyboardEvent, by: number): void {
  const stops = [...document.querySelectorAll<HTMLElement>("[data-stop]")];
  const at = stops.findIndex((stop) => (stop.closest("tr") ?? stop).contains(document.activeElement));
  const next = stops[at === -1 ? 0 : at + by];

  event.preventDefault();
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: next.matches("a") ? "nearest" : "start" });
}
