import type { Invocation, ReadFile } from "./invocation.js";

/** The runners that a project may use without declaring them or naming them as a program. */
export type Runner = "pytest";

/** A guess at what `fix` must install. No verdict rests on it: the hooks say which runner has really run. */
export function runnersOf({ commands, files }: Invocation, read: ReadFile): Runner[] {
  const isNamed = commands.some((command) => /\b(pytest|py\.test)\b/.test(command));

  return isNamed || files.some((path) => read(path)?.includes("pytest.main")) ? ["pytest"] : [];
}
