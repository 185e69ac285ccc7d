import type { Role } from "../loop/history.js";

export const ROLE_NAMES: Record<Role, string> = {
  research: "Research",
  generate: "Generator",
  critique: "Critic",
  judge: "Judge",
};

/** Text from a user, a model or a candidate, without anything that a terminal would obey or XML would refuse. */
export function plain(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu, "\ufffd");
}

/** The same, kept to one line so that it cannot pose as a line of ours. */
export function inline(text: string): string {
  return plain(text)
    .split(/[\n\u2028\u2029]/)
    .map((line) => line.trim())
    .join(" ");
}

/** Keeps `longest` characters, half from each end: the start shows what a program set out to print, and the end how it failed. */
export function cutMiddle(text: string, longest: number, mark = "[... cut ...]"): string {
  if (text.length <= longest) return text;

  // A cut may fall inside a surrogate pair, and half of one is not valid Unicode.
  return `${text.slice(0, longest / 2)}\n${mark}\n${text.slice(-longest / 2)}`.replace(/\p{Cs}/gu, "\ufffd");
}

export function showSeconds(seconds: number): string {
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 60) return `${seconds.toFixed(1)} s`;

  const whole = Math.round(seconds);
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;

  return `${Math.floor(whole / 3600)} h ${Math.floor((whole % 3600) / 60)} min`;
}

/** "1 task", "2 tasks". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** "3 solved, 1 unsolved", leaving out what never happened. */
export function showCounts(counts: Readonly<Record<string, number>>): string {
  return Object.entries(counts)
    .filter(([, count]) => count > 0)
    .map(([name, count]) => `${count} ${name}`)
    .join(", ");
}
