import type { Limits } from "../sandbox/limits.js";
import type { Program } from "../sandbox/sandbox.js";
import { callsEntryPoint, type Suite, type Task } from "../task/task.js";
import type { Adapter } from "./adapters/adapter.js";
import { JAVASCRIPT, nodeOptions } from "./adapters/javascript.js";
import { PYTHON, PYTHON_COMMAND, pythonSettings, WITH_OUR_SITE } from "./adapters/python.js";
import { runsOnNode, type Language } from "./languages.js";

/** The name of what a compiler made. */
export const COMPILED = {
  typescript: "program.mjs",
  go: "program",
  rust: "program",
  java: "program.jar",
  cpp: "program",
};

export type CompiledLanguage = keyof typeof COMPILED;

const EMPTY_PROGRAMS: Partial<Record<Language, string>> = {
  go: "package main\n\nfunc main() {}\n",
  rust: "fn main() {}\n",
  java: "public class Main {\n  public static void main(String[] args) {}\n}\n",
  cpp: "int main() {}\n",
};

export function isCompiled(language: Language): language is CompiledLanguage {
  return language in COMPILED;
}

export function adapterFor(language: Language): Adapter {
  return runsOnNode(language) ? JAVASCRIPT : PYTHON;
}

/** The stack of Java and Node. Deep recursion is usual in contest programs. */
const STACK_BYTES = 64 * 2 ** 20;

/** The memory limit still bounds it. */
const WITH_A_DEEP_STACK = "ulimit -s 262144 2>/dev/null";

/** How to run a whole program. `main` is its source file, or what was compiled from that. */
export function commandFor(
  language: Language,
  main: string,
  limits: Limits,
  env: readonly string[] = [],
): Pick<Program, "argv" | "env"> {
  const path = `./${main}`;
  const inShell = (...setUp: string[]): string[] => [
    "sh",
    "-c",
    [WITH_A_DEEP_STACK, ...setUp, 'exec "$0" "$@"'].join("; "),
  ];

  switch (language) {
    case "python":
      return {
        argv: [...inShell(WITH_OUR_SITE), ...PYTHON_COMMAND, main],
        env: [...pythonSettings(limits), "PYTHONINTMAXSTRDIGITS=0", ...env],
      };
    case "javascript":
    case "typescript": {
      const stack = `--stack-size=${Math.floor(Math.min(STACK_BYTES, limits.memory / 4) / 1024)}`;
      const maps = language === "typescript" ? ["--enable-source-maps"] : [];

      return { argv: [...inShell(), "node", ...nodeOptions(limits), stack, ...maps, path], env: [...env] };
    }
    case "java":
      return { argv: ["java", ...javaOptions(limits), ...env.map((each) => `-D${each}`), "-jar", path], env: [...env] };
    case "go":
      return { argv: [path], env: [...goSettings(limits), ...env] };
    default:
      return { argv: [...inShell(), path], env: [...env] };
  }
}

/** Exits with a status other than 0 if a program that needs no compiler is not even well formed. */
export function syntaxCheckFor(language: Language, main: string): string[] | undefined {
  const inPython = "import sys; sys.tracebacklimit = 0; compile(open(sys.argv[1], 'rb').read(), sys.argv[1], 'exec')";

  if (language === "python") return ["python3", "-I", "-B", "-c", inPython, main];
  return language === "javascript" ? ["/opt/tillgreen/bin/check-syntax", `./${main}`] : undefined;
}

/** Go sizes its threads by the host's cores and its heap by nothing, unless it is told. */
export function goSettings({ cpus, memory }: Limits): string[] {
  return [`GOMAXPROCS=${Math.ceil(cpus)}`, `GOMEMLIMIT=${Math.floor(memory * 0.8)}`];
}

function javaOptions({ cpus, memory }: Limits): string[] {
  const heap = `-Xmx${Math.floor((memory * 0.75) / 2 ** 20)}m`;

  return [
    heap,
    `-Xss${STACK_BYTES}`,
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    `-XX:ActiveProcessorCount=${Math.ceil(cpus)}`,
  ];
}

/** Node and Java keep a limit of their own, and give up before the kernel has to step in. */
export function saysOutOfMemory(language: Language, printed: string): boolean {
  if (language === "java") return /^Exception in thread "[^"]*" java\.lang\.OutOfMemoryError/m.test(printed);

  return runsOnNode(language) && /^FATAL ERROR: .*out of memory/m.test(printed);
}

/** A solution that does nothing, whatever it is given. Sound tests fail it. */
export function stubFor({ language, entry_point }: Task, suite: Suite): string {
  if (!callsEntryPoint(suite) || entry_point === "") return EMPTY_PROGRAMS[language] ?? "\n";

  return runsOnNode(language)
    ? `function ${entry_point}() {}\n`
    : `def ${entry_point}(*args, **kwargs):\n    return None\n`;
}
