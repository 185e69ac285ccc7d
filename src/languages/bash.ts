import type { LanguageRecord } from "./language.js";

export const bash: LanguageRecord = {
  title: "Bash",
  aliases: ["sh", "shell"],
  extensions: [".sh", ".bash"],
  mainFile: "main.sh",
  goesWithAny: true,
  // Debian has Bash, so the image that every machine builds first will do.
  toolchain: { name: "bash", image: "python", program: "bash", resolvesLocalhost: true },
  environment: "Bash 5, with coreutils, grep, sed and awk",
  signs: {
    solution: /^#!|^ *function |\(\) *\{|^[^#\n]*(?:\b(?:read|readarray|mapfile|cat|awk|sed|sort|tr|stdin)\b|\$\(<)/m,
    example:
      /^(?!#!)(?:.*\n)*? *(?:\$ |sudo |chmod |(?:echo|printf) [^$\n]*\||(?:[^#\n]*[|&;] *)?(?:\.\/\w|(?:(?:ba)?sh|source|\.) +[\w./]))/,
  },
  longLiteral: /(?<!<)<<-? *['"\\]?(\w+)[^]{0,20000}?\n\t*\1$|^ *(?:echo |printf |\w+=)[^'"\n]*(?:'[^']*'|"[^"]*")/m,
  command: (main, _limits, env) => ({ argv: ["bash", `./${main}`], env: [...env] }),
  syntaxCheck: (main) => ["sh", "-c", 'bash -n "$0" || exit 1', `./${main}`],
};
