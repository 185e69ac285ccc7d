import type { VNode } from "preact";

const RING = "M12 3a9 9 0 1 0 0 18a9 9 0 0 0 0-18z";

const PATHS = {
  alert: `${RING}M12 7.5v5.5M12 16.5v.01`,
  book: "M12 6c-2-1.5-5-2-8-1v13c3-1 6-.5 8 1c2-1.5 5-2 8-1V5c-3-1-6-.5-8 1zM12 6v13",
  bulb: "M9 17c0-3-3-4-3-8a6 6 0 0 1 12 0c0 4-3 5-3 8zM10 21h4",
  code: "M8 7l-5 5l5 5M16 7l5 5l-5 5",
  contrast: `${RING}M12 3v18M12 8h7.5M12 12h9M12 16h7.5`,
  cross: "M6.5 6.5l11 11M17.5 6.5l-11 11",
  dots: "M6 12h.01M12 12h.01M18 12h.01",
  left: "M14.5 6l-6 6l6 6",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  question: `${RING}M9.5 9.5a2.5 2.5 0 1 1 2.5 2.5v1.5M12 16.5v.01`,
  redo: "M19 12a7 7 0 1 1-2.5-5.4L19 9M19 4v5h-5",
  right: "M9.5 6l6 6l-6 6",
  search: "M11 4a7 7 0 1 0 0 14a7 7 0 0 0 0-14zM16 16l4.5 4.5",
  star: "M12 4l2.5 5.3l5.5.7l-4 4l1 5.6l-5-2.7l-5 2.7l1-5.6l-4-4l5.5-.7z",
  terminal: "M5 7l5 5l-5 5M13 17h6",
  tick: "M5.5 12.5l4.5 4.5l8.5-10",
  tray: "M3 13l3-8h12l3 8v6H3zM3 13h5l1.5 3h5l1.5-3h5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
