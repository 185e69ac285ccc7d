import { javascript, startNode } from "./javascript.js";
import type { LanguageRecord } from "./language.js";

export const typescript: LanguageRecord = {
  ...javascript,
  title: "TypeScript",
  aliases: ["ts"],
  extensions: [".ts", ".mts", ".cts"],
  mainFile: "solution.ts",
  environment: "TypeScript on Node.js 20, with Node's own modules",
  grammar: { name: "@lezer/javascript", dialect: "ts" },
  compiled: "program.mjs",
  command: (main, limits, env) => ({
    argv: [...startNode(limits), "--enable-source-maps", `./${main}`],
    env: [...env],
  }),
  syntaxCheck: undefined,
};
