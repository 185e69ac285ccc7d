import { EXEC_OPTIONS } from "./exec.js";
import { declaredIn } from "./option.js";
import { RUN_OPTIONS } from "./run.js";

/** The flags that are not an option's name in kebab case. */
const RENAMED = new Map(
  [RUN_OPTIONS, EXEC_OPTIONS]
    .flatMap(declaredIn)
    .flatMap(({ name, flag }): [string, string][] => (flag ? [[name, flag]] : [])),
);

/** An option's name on the command line: "--max-cost" for maxCost. */
export function flagFor(name: string): string {
  return RENAMED.get(name) ?? `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}
