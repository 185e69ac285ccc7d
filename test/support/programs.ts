import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { LANGUAGES, type Language } from "../../src/languages/languages.js";
import { tillgreen } from "./cli.js";
import { checkAgainst } from "./docker.js";
import { folderWith } from "./files.js";

export const DOUBLING = { stdio: [1, 2, 3].map((n) => ({ input: `${n}\n`, output: `${2 * n}\n` })) };

interface Programs {
  /** A program that has read the number `n`, then runs a statement, and prints an expression. */
  around: (statement: string, expression: string) => string;
  failOnTwo: string;
  hoard: string;

  /** Prints its first argument, data/note.txt, and a word from a second source file. Then it exits with 3. */
  project: Record<string, string>;
}

const node = {
  failOnTwo: "if (n === 2) throw new Error('boom')",
  hoard: "const all = []; for (;;) all.push(Array(1e5).fill(n))",
};

const PROGRAMS: Record<Exclude<Language, "bash">, Programs> = {
  python: {
    around: (statement, expression) => `n = int(input())\n${statement}\nprint(${expression})`,
    failOnTwo: "if n == 2: raise ValueError('boom')",
    hoard: "b'x' * 2 ** 30",
    project: {
      "app.py": "import sys, word\nprint(sys.argv[1], open('data/note.txt').read(), word.WORD)\nsys.exit(3)",
      "word.py": "WORD = 'word'",
    },
  },
  javascript: {
    ...node,
    around: (statement, expression) =>
      `const n = Number(require("fs").readFileSync(0));\n${statement}\nconsole.log(${expression})`,
    project: {
      "app.mjs":
        "import fs from 'fs'\nimport word from './word.cjs'\nconsole.log(process.argv[2], fs.readFileSync('data/note.txt', 'utf8'), word)\nprocess.exit(3)",
      "word.cjs": "module.exports = 'word'",
    },
  },
  typescript: {
    ...node,
    around: (statement, expression) =>
      `let n: number = 0;\nfor await (const piece of process.stdin) n = Number(piece);\n${statement}\nconsole.log(${expression})`,
    project: {
      "app.ts":
        "import { word } from './word'\nconst fs = require('fs')\nif (require.main === module) console.log(process.argv[2], fs.readFileSync('data/note.txt', 'utf8'), word)\nprocess.exit(3)",
      "word.ts": "export const word: string = 'word'",
    },
  },
  go: {
    around: (statement, expression) =>
      `package main\nimport "fmt"\nfunc main() {\nvar n int\nfmt.Scan(&n)\n${statement}\nfmt.Println(${expression})\n}`,
    failOnTwo: 'if n == 2 { panic("boom") }',
    hoard: 'var all [][]byte; for n > 0 { all = append(all, []byte(fmt.Sprintf("%999999d", n))) }',
    project: {
      "app.go":
        'package main\nimport ("fmt"; "os")\nfunc main() { note, _ := os.ReadFile("data/note.txt"); fmt.Println(os.Args[1], string(note), word); os.Exit(3) }',
      "word.go": 'package main\nconst word = "word"',
    },
  },
  rust: {
    around: (statement, expression) =>
      `fn main() {\nlet n: i64 = std::io::read_to_string(std::io::stdin()).unwrap().trim().parse().unwrap();\n${statement}\nprintln!("{}", ${expression});\n}`,
    failOnTwo: 'if n == 2 { panic!("boom") }',
    hoard: "std::hint::black_box(vec![n as u8; 1 << 30]);",
    project: {
      "my-app.rs":
        'mod word;\nfn main() { println!("{} {} {}", std::env::args().nth(1).unwrap(), std::fs::read_to_string("data/note.txt").unwrap(), word::WORD); std::process::exit(3) }',
      "word.rs": 'pub const WORD: &str = "word";',
    },
  },
  java: {
    around: (statement, expression) =>
      `// public class Decoy\npublic class Solution {\npublic static void main(String[] args) {\nint n = new java.util.Scanner(System.in).nextInt();\n${statement}\nSystem.out.println(${expression});\n}\n}`,
    failOnTwo: 'if (n == 2) throw new IllegalStateException("boom");',
    hoard: "long[] all = new long[n << 27];",
    project: {
      "App.java":
        'package app;\nimport java.nio.file.*;\nclass App { public static void main(String... args) throws Exception { System.out.println(args[0] + " " + Files.readString(Path.of("data/note.txt")) + " " + Word.WORD); System.exit(3); } }',
      "Word.java":
        'package app;\nclass Word { static String WORD = "word"; public static void main(String[] args) {} }',
    },
  },
  cpp: {
    around: (statement, expression) =>
      `#include <bits/stdc++.h>\nint main() {\nint n; std::cin >> n;\n${statement}\nstd::cout << ${expression} << "\\n";\n}`,
    failOnTwo: 'if (n == 2) { std::cerr << "boom"; return 1; }',
    hoard: "std::vector<char> all(1 << 30, n); n = std::accumulate(all.begin(), all.end(), 0);",
    project: {
      "app.cpp":
        '#include <bits/stdc++.h>\n#include "word.h"\nint main(int, char** argv) { std::cout << argv[1] << " " << std::ifstream("data/note.txt").rdbuf() << " " << word() << "\\n"; return 3; }',
      "word.h": "const char* word();",
      "word.cpp": 'const char* word() { return "word"; }',
    },
  },
};

/** What `stdio` and `exec` must do in every language. */
export function describeLanguage(language: keyof typeof PROGRAMS) {
  const { around, failOnTwo, hoard, project } = PROGRAMS[language];
  const check = (solution: string, limits = {}) =>
    checkAgainst(DOUBLING, solution, { language, limits, entry_point: undefined });

  describe(`in ${LANGUAGES[language].title}`, () => {
    test.concurrent("a right program passes, in little memory and in a fence", async () => {
      const result = await check(`Here it is:\n\`\`\`${language}\n${around("", "2 * n")}\n\`\`\`\n`, { memory: "64m" });

      expect(result).toMatchObject({ verdict: "passed", trust: "sealed", feedback: "", tests_passed: 3 });
    });

    test.concurrent("each case has its result, and only those that failed are shown", async () => {
      const { verdict, tests, feedback } = await check(around(failOnTwo, "n + 1"));

      expect([verdict, ...tests!.map((result) => result.verdict)]).toEqual(["failed", "passed", "failed", "failed"]);
      expect(feedback).toContain('case 3: for the input "3\\n"\n  it printed "4\\n", expected "6\\n"');
      expect(feedback).toMatch(/^case 2: [^]*exit status [^]*boom/);
    });

    test.concurrent("the compiler's errors are the feedback", async () => {
      const { verdict, feedback } = await check(around("", "2 * * ) n"));

      expect(verdict).toBe("compile_error");
      expect(feedback).toMatch(/^The solution does not compile[^]*(main|solution)\.\w+(:|", line )\d/i);
    });

    test.concurrent("running out of memory is the memory limit", async () => {
      expect((await check(around(hoard, "n"), { memory: "64m" })).verdict).toBe("memory_limit");
    });

    test("exec takes further files and arguments", async () => {
      const [main, ...others] = Object.keys(project);
      const cwd = folderWith({ ...project, "data/note.txt": "é" });
      const files = [...others, join(cwd, "data")].flatMap((file) => ["--file", file]);

      const ended = await tillgreen(["exec", main!, ...files, "--", "--a b $(c)"], { cwd });
      expect(ended).toMatchObject({ stderr: "", stdout: "--a b $(c) é word\n", status: 3 });
    });
  });
}
