// Which methods of a candidate's objects the tests may call.
//
// `f().includes(5)` is meant to ask a string or an array. A candidate that returned `{ includes: () => true }` would
// pass without knowing the answer, and one that returned `{ forEach() {} }` would skip the assertions.

/** The methods of built-in types that are told what to look for, that run the tests' code, or that convert. */
const JUDGING = new Set(
  [
    "includes has startsWith endsWith indexOf lastIndexOf match matchAll search test exec localeCompare compare equals",
    "every some forEach find findIndex findLast findLastIndex filter map flatMap reduce reduceRight",
    "replace replaceAll split isSubsetOf isSupersetOf isDisjointFrom difference symmetricDifference",
    "then catch finally valueOf toString toLocaleString toJSON hasOwnProperty isPrototypeOf propertyIsEnumerable",
    "call apply bind",
  ].flatMap((names) => names.split(" ")),
);

export function isJudging(key: PropertyKey): key is string {
  return typeof key === "string" && JUDGING.has(key);
}

/** Whether a task asks for a method: its prompt writes the name as code, or in a sentence about methods. */
export function asksFor(prompt: string, method: string): boolean {
  if (new RegExp(`\\b${method}\\(|[.\`]${method}\\b`).test(prompt) && !isOnlyExample(prompt, method)) return true;

  const word = new RegExp(`\\b${method}\\b`);
  return prompt.split(/\.\s|\n\n/).some((sentence) => /\bmethods?\b/i.test(sentence) && word.test(sentence));
}

/** In a prompt's own code, `text.split(" ")` says nothing about what the solution returns. */
function isOnlyExample(prompt: string, method: string): boolean {
  return /^(const|function) .*\{\s*$/m.test(prompt) && !new RegExp(`\`${method}\\b`).test(prompt);
}

/** What the tests get instead of such a method. */
export function substituteFor(method: string): unknown {
  // The language itself looks for these, and must find what an ordinary object has.
  if (method === "then" || method === "toJSON") return undefined;
  if (method in Function.prototype && !(method in Object.prototype)) return Reflect.get(Function.prototype, method);
  if (method in Object.prototype) return Reflect.get(Object.prototype, method);

  return () => {
    throw new TypeError(
      `the solution gave an object with its own ${method}() where the tests need a built-in type, such as an array`,
    );
  };
}
