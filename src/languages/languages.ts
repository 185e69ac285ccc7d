import { extname } from "node:path";
import { z } from "zod";

export const Language = z.enum(["python", "javascript", "typescript", "go", "rust", "java", "cpp"]);
export type Language = z.infer<typeof Language>;

/** The folders of sandbox-images/ that hold a language. */
export type Toolchain = "python" | "node" | "go" | "rust" | "java" | "cpp";

interface Facts {
  title: string;
  toolchain: Toolchain;

  /** Where a draft of one file goes. */
  mainFile: string;
  extensions: string[];

  /** What else people call it, in a Markdown fence for one. */
  aliases: string[];
}

export const LANGUAGES: Record<Language, Facts> = {
  python: {
    title: "Python",
    toolchain: "python",
    mainFile: "solution.py",
    extensions: [".py"],
    aliases: ["py", "python3"],
  },
  javascript: {
    title: "JavaScript",
    toolchain: "node",
    mainFile: "solution.js",
    extensions: [".js", ".mjs", ".cjs"],
    aliases: ["js", "mjs", "cjs", "node"],
  },
  typescript: {
    title: "TypeScript",
    toolchain: "node",
    mainFile: "solution.ts",
    extensions: [".ts", ".mts", ".cts"],
    aliases: ["ts"],
  },
  go: { title: "Go", toolchain: "go", mainFile: "main.go", extensions: [".go"], aliases: ["golang"] },
  rust: { title: "Rust", toolchain: "rust", mainFile: "main.rs", extensions: [".rs"], aliases: ["rs"] },
  java: { title: "Java", toolchain: "java", mainFile: "Main.java", extensions: [".java"], aliases: [] },
  cpp: {
    title: "C++",
    toolchain: "cpp",
    mainFile: "main.cpp",
    extensions: [".cpp", ".cc", ".cxx"],
    aliases: ["c++", "cc", "cxx"],
  },
};

export function languageNamed(name: string): Language | undefined {
  const folded = name.toLowerCase();

  return Language.options.find((language) => language === folded || LANGUAGES[language].aliases.includes(folded));
}

export function languageOfFile(path: string): Language | undefined {
  return Language.options.find((language) => LANGUAGES[language].extensions.includes(extname(path).toLowerCase()));
}

export function runsOnNode(language: Language): boolean {
  return LANGUAGES[language].toolchain === "node";
}

/** Whether the language has an adapter for `cases` and `code`, and a registry for `packages`. */
export function isScripting(language: Language): boolean {
  return language === "python" || runsOnNode(language);
}

/** A language as people write it, in a task file or on the command line. */
export const writtenLanguage = z.preprocess(
  (name) => (typeof name === "string" ? (languageNamed(name) ?? name) : name),
  Language,
);
