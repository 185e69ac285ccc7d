const RUST_TEST = /#\[(?:cfg\((?![^\]]*not\(test\))[^\]]*\btest\b[^\]]*\)|(?:\w+::)?test\b[^\]]*)\]/g;
const RUST_DOCTEST = /^[ \t]*\/\/[/!] ?```.*\n(?:[ \t]*\/\/[/!].*\n)*?[ \t]*\/\/[/!] ?```/gm;
const PYTHON_DOCTEST = />>> .*(\n[ \t]*(?!"""|''')\S.*)*/g;

/** A brace or a semicolon, or else a comment, a string or a character, in which neither counts. */
const RUST_TOKEN = /\/\/.*|\/\*[^]*?\*\/|\bb?r(#*)"[^]*?"\1|"(?:\\[^]|[^"\\])*"|'(?:\\.[^']*|[^'\\])'|[{};]/g;

/** The tests that live inside a source file: Rust's test modules and doctests, and Python's doctests if they are run. */
export function testsInside(path: string, text: string, runsDoctests: boolean): string[] {
  if (path.endsWith(".py")) return (runsDoctests && text.match(PYTHON_DOCTEST)) || [];
  if (!path.endsWith(".rs")) return [];

  const items = Array.from(text.matchAll(RUST_TEST), ({ index }) => itemAt(text.slice(index)));
  return [...items, ...(text.match(RUST_DOCTEST) ?? [])];
}

/** The Rust item with which a text begins. */
function itemAt(text: string): string {
  let depth = 0;

  for (const { 0: token, index } of text.matchAll(RUST_TOKEN)) {
    depth += Number(token === "{") - Number(token === "}");
    if (depth <= 0 && (token === "}" || token === ";")) return text.slice(0, index + 1);
  }

  return text;
}

/** A Rust file with the tests that stand at the top level of `original`, in place of its own. */
export function withTestsOf(original: string, text: string): string {
  const [before, after] = [splitAtTests(original), splitAtTests(text)];

  return before.tests.join("") === after.tests.join("") ? text : [after.rest, ...before.tests].join("\n");
}

function splitAtTests(text: string): { rest: string; tests: string[] } {
  const tests: string[] = [];
  let [rest, from] = ["", 0];

  for (const { index } of text.matchAll(RUST_TEST)) {
    if (index < from || (index > 0 && text[index - 1] !== "\n")) continue;

    // Comments and other attributes belong to the item too.
    const lines = text.slice(from, index).split("\n");
    const kept = lines.slice(
      0,
      lines.findLastIndex((line, at) => at < lines.length - 1 && !/^(#\[|\/\/\/)/.test(line)) + 1,
    );
    const end = index + itemAt(text.slice(index)).length;

    tests.push(lines.slice(kept.length).join("\n") + text.slice(index, end));
    rest += kept.map((line) => `${line}\n`).join("");
    from = end;
  }

  return { rest: rest + text.slice(from), tests };
}
