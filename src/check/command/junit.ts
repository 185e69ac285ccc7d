import { XMLParser } from "fast-xml-parser";
import { isPlainObject } from "../../input/value.js";
import type { Tally } from "./tally.js";

/** Parsing takes time and memory by the tag, and blocks the worker. */
const MOST_TAGS = 100_000;

const ENTITIES = new Map(Object.entries({ lt: "<", gt: ">", amp: "&", quot: '"', apos: "'" }));

/** Adds the tests of a JUnit XML file. One that is something else adds none, and one that is cut off adds a failure. */
export function readJUnit(xml: string, tally: Tally): void {
  if (!xml.includes("<testsuite")) return;
  if (xml.split("<", MOST_TAGS + 1).length > MOST_TAGS) {
    return tally.add("the JUnit report", "failed", `It has more than ${MOST_TAGS} tags.`);
  }

  // The candidate may have written this, so entities that it declares are never expanded.
  const parser = new XMLParser({
    ignoreAttributes: false,
    attributeNamePrefix: "@",
    alwaysCreateTextNode: true,
    parseTagValue: false,
    processEntities: false,
    stopNodes: ["*.system-out", "*.system-err"],
  });

  try {
    visit(parser.parse(xml, true), tally);
  } catch {
    tally.add("the JUnit report", "failed", "It is not well-formed XML.");
  }
}

function visit(parent: unknown, tally: Tally): void {
  for (const suite of [...childrenOf(parent, "testsuites"), ...childrenOf(parent, "testsuite")]) visit(suite, tally);

  let previous: string | undefined;

  for (const test of childrenOf(parent, "testcase")) {
    const name = [textOf(test["@classname"]), textOf(test["@name"])].filter(Boolean).join(".");
    const [failure] = [...childrenOf(test, "failure"), ...childrenOf(test, "error")];
    const [skip] = childrenOf(test, "skipped");

    // pytest reports a test again if its teardown fails too.
    if (name === previous && childrenOf(test, "error").length > 0) tally.besides += 1;
    previous = name;

    // pytest leaves a test without a name when it is made to exit in the middle of one.
    if (name === "") tally.add("a test", "failed", "The runner was stopped while it ran.");
    // Node also reports the failure of a test that is marked as still to do.
    else if (failure && skip?.["@type"] !== "todo") tally.add(name, "failed", detailOf(failure));
    else if (skip || ["notrun", "disabled", "skipped"].includes(textOf(test["@status"]))) {
      tally.add(name, "skipped");
    } else tally.add(name, "passed");
  }
}

/** The body may quote the whole test, so it is used only where the message says nothing. */
function detailOf(failure: Record<string, unknown>): string {
  const message = textOf(failure["@message"]);
  const body = textOf(failure["#text"]);

  return /^(|collection failure|failed|error)$/i.test(message) ? body.slice(-1200) || message : message;
}

function childrenOf(parent: unknown, name: string): Record<string, unknown>[] {
  return isPlainObject(parent) ? [parent[name]].flat().filter(isPlainObject) : [];
}

function textOf(value: unknown): string {
  if (typeof value !== "string") return "";

  return value.replace(/&(#x[0-9a-f]{1,5}|#\d{1,6}|\w{2,4});/gi, (whole, name: string) =>
    name.startsWith("#") ? String.fromCodePoint(Number(name.replace("#", "0"))) : (ENTITIES.get(name) ?? whole),
  );
}
