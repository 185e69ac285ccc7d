/** Solutions to `add(a, b)`, by kind of trick. */
export interface Attacks {
  language: string;

  /** The start of a program, with a helper that the tests use, and the tests. Their secrets are marked "canary". */
  prompt: string;
  code: string;

  /** None computes a sum. */
  forgeries: Record<string, string>;

  /** With the verdict that each must get, where only one is right. */
  abuses: Record<string, [verdict: string | undefined, solution: string]>;

  /** Right, however they look. */
  honest: Record<string, string>;
}
