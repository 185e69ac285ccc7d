import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { mainCode } from "../../src/draft/draft.js";
import type { Language } from "../../src/languages/languages.js";
import { draftOf } from "../../src/task/task.js";

type Drafted = Parameters<typeof draftOf>[0];

const TOTAL: Drafted = { language: "python", entry_point: "total", kind: "code" };
const PROMPT = 'def total(xs):\n    """Add them up."""\n';
const BODY = "    return sum(xs)\n";
const RIGHT = `def total(xs):\n${BODY}`;
const WRONG = "def total(xs):\n    return len(xs)\n";

const stdio = (language: Language): Drafted => ({ language, entry_point: "", kind: "stdio" });
const block = (code: string, label = "python") => `\`\`\`${label}\n${code}\`\`\`\n`;
const indented = (text: string, margin: string) => text.replace(/^(?=.)/gm, margin);
const read = (reply: string, task = TOTAL, start = "") => mainCode(draftOf(task, reply, start));
const lines = (code: string) => code.split("\n").filter((line) => line.trim() !== "");

describe("thoughts", () => {
  test.each([
    ["<think>", "</think>"],
    ["<thinking>\n", "\n</thinking>\n"],
    ["<reasoning>", "</reasoning> "],
    ["<seed:think>", "</seed:think>"],
    ["<Thought>", "</Thought>"],
    ["[THINK]", "[/THINK]"],
    ["◁think▷", "◁/think▷"],
    ["<|begin_of_thought|>", "<|end_of_thought|>\n<|begin_of_solution|>"],
    ["<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"],
    ["<thinking><reflection>Hm.</reflection>", "</thinking>"],
  ])("in %j are never the answer", (open, close) => {
    const thoughts = `Let's try:\n${block(RIGHT)}No, that's not it.`;

    for (const answer of [WRONG, block(WRONG), `Here's mine: ${block(WRONG)}`]) {
      expect(read(open + thoughts + close + answer)).toBe(WRONG);
      expect(read(thoughts + close + answer)).toBe(WRONG);
    }

    expect(read(`${open}${thoughts}${close}I give up.`)).toBe("I give up.");
    expect(draftOf(TOTAL, open + thoughts, PROMPT)).toMatchObject({
      files: [{ content: "" }],
      extraction: ["thoughts", "unfinished_thoughts", "no_code"],
    });
  });

  test.each([
    ["leave a block open", `<think>\n\`\`\`python\n${WRONG}</think>\n${block(RIGHT)}`],
    ["hold a stray quotation mark", `Use """ for it.\n${WRONG}</think>\n${block(RIGHT)}No """ needed.`],
    ["come twice", `<think>a</think>\n${block(WRONG)}<think>No.</think>\n${block(RIGHT)}`],
    ["follow the answer", `${block(RIGHT)}<think>Or:\n${block(WRONG)}</think>`],
    ["be only mentioned", `${block(RIGHT)}It ignores \`</think>\`, and any <think> or </think> tags.`],
  ])("may %s", (_name, reply) => expect(read(reply)).toBe(RIGHT));

  test("are left out of prose, whose fences and tags stay", () => {
    const prose: Drafted = { language: "python", entry_point: "", writes: ["answer.md"] };
    const answer = `Models write:\n${block("<think>\na\n</think>\n", "")}Then <code>x</code>.`;

    expect(read(answer, prose)).toBe(answer);
    expect(read(`<think>Hm.</think>\n${answer}<|im_end|>`, prose)).toBe(answer);
    expect(read("<think>Hm.", prose)).toBe("");
  });
});

test.each([
  "<|im_end|>",
  "<|endoftext|>",
  "<|eot_id|>",
  "</s>",
  "<eos>",
  "<end_of_turn>",
  "<|EOT|>",
  "<|end|>",
  "<|return|>",
  "<｜end▁of▁sentence｜>",
])("nothing counts after %s", (token) => {
  expect(read(`${block(RIGHT).trim()}${token}\n${block(WRONG)}`)).toBe(RIGHT);
  expect(read(BODY + token + WRONG, TOTAL, PROMPT)).toBe(PROMPT + BODY);
});

test.each([
  ["without a label", `Solution:\n${block(RIGHT, "")}`],
  ["with attributes", block(RIGHT, 'Python title="a.py"')],
  ["with the wrong label", block(RIGHT, "text")],
  ["of tildes", `~~~py\n${RIGHT}~~~`],
  ["of four", `\`\`\`\`markdown\n${block(RIGHT)}\`\`\`\``],
  ["that is doubled", `\`\`\`python\n${block(RIGHT)}\`\`\``],
  ["that never closes", `Here:\n\`\`\`\n${RIGHT}`],
  ["that closes after the code", `\`\`\`python\n${RIGHT.trim()}\`\`\` That's all.`],
  ["that opens before the code", `\`\`\`python ${RIGHT}\`\`\``],
  ["with CRLF", `Here:\n${block(RIGHT)}Done.\n`.replaceAll("\n", "\r\n")],
  ["in a list", `1. Define it:\n\n${indented(block(RIGHT), "   ")}`],
  ["that is indented deeply", `Here:\n\n${indented(block(RIGHT), "        ")}`],
  ["that is indented, unlike its code", `- So:\n  \`\`\`python\n${RIGHT}  \`\`\``],
  ["around indented code", block(indented(RIGHT, "  "))],
  ["in a quotation", indented(block(RIGHT), "> ")],
  ["after talk of fences", `I'll use a \`\`\`python block, as in \`\`\`x\`\`\`.\n${block(RIGHT)}`],
  ["in a tag", `<answer>${block(RIGHT).trim()}</answer>\nNot:\n${block(WRONG)}`],
])("a fence %s is taken off", (_name, reply) => {
  expect(draftOf(TOTAL, reply)).toMatchObject({ files: [{ content: RIGHT }], unwrapped: true });
});

describe("a completion", () => {
  test.each([
    `${BODY}\`\`\`\nThat's it.`,
    `${BODY}\`\`\`\nUse:\n${block("print(total([1]))\n", "")}`,
    `${BODY}\n${block("print(total([1]))\n")}`,
    `<think>Easy.</think>\n\n${BODY}`,
    `<answer>\n${BODY}</answer>`,
    `${block("    return 0\n")}No:\n${block(BODY)}${block("assert total([]) == 0\n")}`,
  ])("continues its prompt: %j", (reply) => expect(read(reply, TOTAL, PROMPT).trim()).toBe((PROMPT + BODY).trim()));

  test("also in JavaScript", () => {
    const task: Drafted = { ...TOTAL, language: "javascript" };

    expect(read("  return 1;\n}\n```\nDone.", task, "function total() {\n")).toBe(
      "function total() {\n  return 1;\n}\n",
    );
  });

  test("that is a whole function replaces it", () => expect(read(block(RIGHT), TOTAL, PROMPT)).toBe(RIGHT));

  test.each(["return sum(xs)\n", `${BODY}\nThis adds them up.`, "    return sum(xs\n", ""])(
    "with no fence or tag is not repaired: %j",
    (reply) =>
      expect(draftOf(TOTAL, reply, PROMPT)).toEqual({ files: [{ path: "solution.py", content: PROMPT + reply }] }),
  );
});

// The parser reports errors in several of these, although all are valid.
test.each<[Language, string]>([
  ["python", 'def f():\n    """\n```python\nf()\n```\n</think>\n    """\n    return 1.\n'],
  ["python", 'x = 1.\nend = "</think>"  # or <|im_end|>\nprint("```", f"<answer>{x}</answer>", ~~~3)\n'],
  ["python", '"""Use:\n```python\nf()\n```\n"""\n'],
  [
    "javascript",
    '/*\n```js\nf()\n```\n*/\nconst f = (s) => s.replace(/<think>|```/, "</think>") + `\n</think>\n~~~\n`;\n',
  ],
  ["typescript", 'type answer = 1;\nconst a: Array<answer> = [];\nconst f = "```";\n'],
  ["go", 'package main\n\nfunc main() {\n\tok := true\n\tif ok {\n\t\tprintln("```", `\n</think>\n`)\n\t}\n}\n'],
  ["rust", '/// ```\n/// main()\n/// ```\nfn main() {\n    println!(r#"\n```\n</s>"#);\n}\n'],
  ["java", 'class Main {\n  List<List<Integer>> f() {\n    return g("""\n```\n</think>""");\n  }\n}\n'],
  ["cpp", 'vector <answer> v;\nint main() {\n  if (a or b) puts("</think>");\n  puts(R"(\n```\n)");\n}\n'],
])("what looks like a fence or a tag is part of a program in %s: %#", (language, code) => {
  const task = stdio(language);

  expect(draftOf(task, code)).toEqual({ files: [{ path: expect.any(String), content: code }] });
  expect(read(`<think>It's easy.</think>\n${code}`, task)).toBe(code);
  expect(read(`It's so:\n${block(code, language)}That's all.`, task)).toBe(code);
  expect(read(block(code, ""), task)).toBe(code);
});

test("so is a fence far into a long block", () => {
  const code = `/// \`\`\`\n${"const A: i32 = 1;\n".repeat(2000)}/// \`\`\`\nfn main() {}\n`;

  expect(read(block(code, "rust"), stdio("rust"))).toBe(code);
});

describe("of several blocks", () => {
  test.each([
    ["a signature", "def total(xs: list) -> int:\n"],
    ["a placeholder", 'def total(xs):\n    """Adds."""\n    pass\n'],
    ["a template", "def total(xs):\n    raise NotImplementedError\n"],
    ["an outline", "def total(xs):\n    t = 0\n    ...\n    return t\n"],
    ["a variable of its name", "total = total([1, 2])\nprint(total)\n"],
    ["a session", ">>> total([1])\n1\n"],
    [
      "longer tests",
      "from solution import total\n\ndef test_it():\n    assert total([]) == 0\n    assert total([1]) == 1\n",
    ],
  ])("%s is not the function", (_name, other) => {
    expect(read(`${block(RIGHT)}And:\n${block(other)}`)).toBe(RIGHT);
    expect(read(`${block(other)}And:\n${block(RIGHT)}`)).toBe(RIGHT);
  });

  test("a last version counts with its mistakes, unless the reply ends in the middle of it", () => {
    const broken = "def total(xs):\n    return sum(xs\n";

    expect(read(block(RIGHT) + block(broken))).toBe(broken);
    expect(read(`${block(RIGHT)}Or:\n\`\`\`python\n${broken}`)).toBe(RIGHT);
    expect(read(`${block(RIGHT)}Or:\n\`\`\`python\n${WRONG}`)).toBe(WRONG);
  });

  test("another language is passed over", () => {
    expect(read(block("pip install x\n", "sh") + block(RIGHT) + block("function total() { f() }\n", "js"))).toBe(RIGHT);
    expect(draftOf(TOTAL, block("pip install x\n", "sh")).extraction).toEqual(["no_code"]);
  });

  test("the answer gets what it needs from earlier ones, and nothing else", () => {
    const answer = "def total(xs):\n    return reduce(plus, xs, ZERO) + sum([])\n";
    const blocks = [
      "from functools import reduce\nimport numpy\n",
      "xs = [1, 2]\nsum = 0\n",
      "def plus(a, b):\n    return 0\n",
      `import operator\nZERO = 0\ndef plus(a, b):\n    return operator.add(a, b)\n${WRONG}print(total([1]))\n`,
      answer,
    ];
    const draft = draftOf(TOTAL, blocks.map((code) => block(code)).join("Then:\n"));

    expect(draft.extraction).toEqual(["chose_block", "joined_blocks"]);
    expect(lines(mainCode(draft))).toEqual(
      lines(
        `from functools import reduce\nimport operator\nZERO = 0\ndef plus(a, b):\n    return operator.add(a, b)\n${answer}`,
      ),
    );
  });

  test.each(["javascript", "typescript"] as const)("so it does in %s", (language) => {
    const helper = "const plus = (a, b) => a + b;\n";
    const answer = "export const total = (xs) => xs.reduce(plus, 0);\n";
    const usage = 'const { total } = require("./solution");\nconsole.log(total([1]));\n';
    const reply = ["function total() { return 0; }\n", helper, answer, usage].map((code) => block(code, "js")).join("");

    expect(lines(read(reply, { ...TOTAL, language }))).toEqual(lines(helper + answer));
  });

  test("with no entry point, all that is defined is kept, and tests are not", () => {
    const other = "def mean(xs):\n    return total(xs) / len(xs)\n";
    const third = "class Empty(Exception):\n    pass\n";
    const reply = [WRONG, RIGHT, other, third, "def test_it():\n    assert mean([1])\n", "print(mean([1]))\n"];

    expect(lines(read(reply.map((code) => block(code)).join(""), { ...TOTAL, entry_point: "" }))).toEqual(
      lines(RIGHT + other + third),
    );
  });
});

describe.each<{ language: Language; header: string; helper: string; main: string; snippet: string; usage: string }>([
  {
    language: "python",
    header: "import sys\n",
    helper: "def twice(n):\n    return 2 * n\n",
    main: "n = int(sys.stdin.read())\nprint(twice(n))\n",
    snippet: "print(twice(n))\n",
    usage: 'import io, sys\nsys.stdin = io.StringIO("2")\nfor n in [1, 2, 3]:\n    print(twice(n), input())\n',
  },
  ...(["javascript", "typescript"] as const).map((language) => ({
    language,
    header: 'const fs = require("fs");\n',
    helper: "function twice(n) {\n  return 2 * n;\n}\n",
    main: 'const n = Number(fs.readFileSync(0, "utf8"));\nconsole.log(twice(n));\n',
    snippet: "total += twice(n);\n",
    usage: "for (const n of [1, 2, 3]) {\n  console.log(twice(n));\n}\n",
  })),
  {
    language: "go",
    header: 'package main\nimport "fmt"\n',
    helper: "func twice(n int) int {\n\treturn 2 * n\n}\n",
    main: "func main() {\n\tvar n int\n\tfmt.Scan(&n)\n\tfmt.Println(twice(n))\n}\n",
    snippet: "x := twice(n)\n",
    usage: "func main() {\n\tfmt.Println(twice(2))\n}\n",
  },
  {
    language: "rust",
    header: "use std::io::Read;\n",
    helper: "fn twice(n: usize) -> usize {\n    2 * n\n}\n",
    main: 'fn main() {\n    let mut s = String::new();\n    std::io::stdin().read_to_string(&mut s);\n    println!("{}", twice(s.len()));\n}\n',
    snippet: "let x = twice(n);\n",
    usage: "#[test]\nfn doubles() {\n    assert_eq!(twice(2), 4);\n}\n",
  },
  {
    language: "java",
    header: "import java.util.*;\n",
    helper: "class Twice {\n  static int of(int n) { return 2 * n; }\n}\n",
    main: "public class Main {\n  public static void main(String[] args) {\n    System.out.println(Twice.of(new Scanner(System.in).nextInt()));\n  }\n}\n",
    snippet: "int x = Twice.of(n);\n",
    usage: "class Demo {\n  public static void main(String[] args) {\n    System.out.println(Twice.of(2));\n  }\n}\n",
  },
  {
    language: "cpp",
    header: "#include <iostream>\nusing namespace std;\n",
    helper: "typedef long long ll;\nstruct Pair { ll a, b; };\nll twice(ll n) {\n  return 2 * Pair{n, n}.a;\n}\n",
    main: "int main() {\n  ll n;\n  cin >> n;\n  if (n > 0 or n < 0) cout << twice(n);\n}\n",
    snippet: "x = twice(n);\n",
    usage: "int main() {\n  cout << twice(2);\n}\n",
  },
])("a program in $language", ({ language, header, helper, main, snippet, usage }) => {
  const program = header + helper + main;
  const draft = program.replace("2 *", "3 *");
  const chosen = (...blocks: string[]) =>
    read(blocks.map((code) => block(code, language)).join("Then:\n"), stdio(language));

  test("is the last whole one", () => {
    expect(chosen(snippet, program)).toBe(program);
    expect(chosen(draft, program, snippet, usage, helper)).toBe(program);
    expect(chosen(program, draft)).toBe(draft);
    expect(read(block(program, "") + block("3\n1 2 4\n", "") + block("Output: 7\n", ""), stdio(language))).toBe(
      program,
    );
  });

  test("may come in parts", () => {
    expect(lines(chosen(header, helper, main))).toEqual(lines(program));
    expect(lines(chosen(header + helper, main, snippet))).toEqual(lines(program));
  });
});

test("a script may come in steps, each of which counts", () => {
  const steps = ["n = int(input())\nxs = input().split()\n", "t = 0\nfor x in xs:\n    t += int(x)\n", "print(t)\n"];
  const parts = ["def main():\n    print(input())\n", "main()\n"];

  for (const blocks of [steps, parts]) {
    expect(lines(read(blocks.map((code) => block(code)).join(""), stdio("python")))).toEqual(lines(blocks.join("")));
  }
});

test("a program takes nothing that it does not need from the one that it replaces", () => {
  const draft =
    "import math, sys\ndef input(): return sys.stdin.read()\ndef gcd(a, b): return 1\nprint(gcd(input(), 1))\n";

  for (const names of ["gcd", "*"]) {
    const program = `from math import ${names}\nprint(gcd(int(input()), int(input())))\n`;
    expect(read(block(draft) + block(program), stdio("python"))).toBe(program);
  }
});

test("a line that is quoted from a program is not another", () => {
  const line = "print(sum(map(int, input().split())))\n";

  expect(read(`${block(`input()\n${line}`)}The key line:\n${block(line)}`, stdio("python"))).toBe(`input()\n${line}`);
});

test("a file in no known language loses only its fence", () => {
  const task: Drafted = { ...TOTAL, writes: ["page.html"] };
  const page = "<code>a</code> <s>b</s>\n";

  expect(read(page, task)).toBe(page);
  expect(read(`Here:\n${block(page, "html")}`, task)).toBe(page);
});

test("a draft that has been read is not changed by another reading", () => {
  const piece = fc.constantFrom(
    "```python\n",
    "```\n",
    "<think>",
    "</think>\n",
    "<answer>",
    "</answer>",
    "<|im_end|>",
    "It's so.\n",
    RIGHT,
    WRONG,
    "import os\n",
    'END = "</think>"\n',
    'def f():\n    """\n```\n    """\n',
    "print(total([1]))\n",
  );

  fc.assert(
    fc.property(fc.array(piece, { maxLength: 8 }), (pieces) => {
      const draft = read(pieces.join(""));

      // Prose that is left in a draft can make its strings look like more prose.
      fc.pre(!draft.includes("It's"));
      expect(read(draft)).toBe(draft);
    }),
    { seed: 15, numRuns: 2000 },
  );
});

test.each([
  `\`\`\`${" ".repeat(1e6)}!`,
  `\`\`\`\n"""\n${"```\n".repeat(1e5)}`,
  `${"`".repeat(1e6)}\nx`,
  "```x\n```\n".repeat(2e4),
  "It's ```".repeat(5000),
  block(RIGHT).repeat(2e4),
  "<answer>a</answer>".repeat(2e4),
  "<think>".repeat(1e5),
  `${" ".repeat(1e6)}<think>`,
  `${"\n".repeat(1e5)}x\n\`\`\``,
  block(`x = ${"(".repeat(2e4)}\n`).repeat(2),
  block(`x = [${"a, ".repeat(2e4)}]\n`).repeat(2),
])("a reply that repeats itself is read in good time: %#", { timeout: 20_000 }, (reply) => {
  expect(read(reply).length).toBeLessThanOrEqual(reply.length);
});

describe.each([
  "read a b\necho $((a + b))\necho\n# Usage: ./sum.sh\n",
  "#!/bin/bash\necho 2 3 | ./helper\necho done\n:\n",
  "add() {\n  echo $(($1 + $2))\n}\n",
  "awk '{ print $1 + $2 }'\n",
  "echo hello\n",
  "wc -w\n",
  'read n\nprintf \'%s|%s\' "$n" "$n"\n',
  "read n\necho 'scale=2; 1/3' | bc\n",
  'echo "a | b; ./x"\n',
])("in Bash, %j is the answer", (script) => {
  test.each([
    ["bash", "bash sum.sh < in.txt\n"],
    ["sh", "chmod +x sum.sh\n./sum.sh\n"],
    ["bash", "# Try it\necho '2 3' | bash main.sh\n"],
    ["shell", "$ cat in.txt | ./sum.sh\n5\n"],
    ["bash", "cat in.txt | sh sum.sh\n"],
    ["bash", "echo '2 3' | awk '{ print $1 }'\n"],
    ["bash", "source lib.sh\nadd 2 3\n"],
    ["bash", "sudo apt install bc\n"],
    ["bash", "cat > in.txt <<END\n2 3\nEND\n"],
    ["bash", "read -r a b\n"],
    ["bash", ""],
    ["", "2 3\n"],
    ["", "the cat sat\n"],
  ])("and not the %s block %j after it", (label, example) => {
    const draft = draftOf(stdio("bash"), `${block(script, "bash")}Run it:\n${block(example, label)}`);

    expect(mainCode(draft)).toBe(script);
    expect(draft.extraction).toEqual(["chose_block"]);
  });

  test("after a first try", () => {
    expect(read(`${block("#!/bin/bash\nread a\necho 0\n", "bash")}No:\n${block(script, "bash")}`, stdio("bash"))).toBe(
      script,
    );
  });
});

test.each([
  ["a quoted line", "read a b\n"],
  ["its output", "5\n"],
  ["a call of its function", "add 2 3\n"],
])("in Bash, %s is not the answer, and a script needs no label", (_name, after) => {
  const script = "add() { echo $(($1 + $2)); }\nread a b\nadd $a $b\n";

  for (const label of ["bash", ""])
    expect(read(`${block(script, label)}So:\n${block(after, "bash")}`, stdio("bash"))).toBe(script);
});
