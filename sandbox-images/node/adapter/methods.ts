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

/** What a task's prompt asks of the objects that its solution makes. */
export class Wishes {
  private readonly sentences: string[];

  constructor(
    prompt: string,
    private readonly entryPoint: string,
  ) {
    // Neither "do not use includes()" nor the `text.split(" ")` in a prompt's own code asks for such a method.
    const isCode = /^(const|function) .*\{\s*$/m.test(prompt);
    const forbids = /\b(without|avoid|(not|n't|never) (use|call|rely))/i;

    this.sentences = isCode ? [] : prompt.split(/\.\s|\n\n/).filter((sentence) => !forbids.test(sentence));
  }

  /** Whether it writes the name as code, or in a sentence about methods. */
  hasMethod(name: string): boolean {
    const asCode = new RegExp(name === this.entryPoint ? `\\.${name}\\b` : `\\b${name}\\(|[.\`]${name}\\b`);
    const asWord = new RegExp(`\\b${name}\\b`);

    return this.sentences.some(
      (sentence) =>
        asCode.test(sentence) ||
        (name !== this.entryPoint && /\b(methods?|object with)\b/i.test(sentence) && asWord.test(sentence)),
    );
  }

  usesThis(): boolean {
    return this.sentences.some((sentence) =>
      /`this\b|\bthis(\.\w| (value|binding|context|keyword))|\bmethod\b/.test(sentence),
    );
  }
}

/** What the tests get instead of such a method. */
export function substituteFor(method: string): unknown {
  // The language itself looks for these, and must find what an ordinary object has.
  if (method === "then" || method === "toJSON") return undefined;
  if (method in Object.prototype) return Reflect.get(Object.prototype, method);
  if (method in Function.prototype) return Reflect.get(Function.prototype, method);

  return () => {
    throw new TypeError(
      `the solution's own ${method}() is not called, since the prompt does not ask for one. ` +
        `Return a built-in type, such as an array, or have the prompt name it as ${method}()`,
    );
  };
}
