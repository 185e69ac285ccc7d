// A module hook that has Vitest hand its main class to vitest.cjs. It serves both of Node's ways to register one.

const HAND_OVER = '\nglobalThis[Symbol.for("tillgreen.vitest")](Vitest);\n';

/**
 * @param {string} url
 * @param {object} context
 * @param {(url: string, context: object) => any} next
 */
function load(url, context, next) {
  const loaded = next(url, context);
  if (!url.includes("/vitest/dist/")) return loaded;

  return loaded instanceof Promise ? loaded.then(withHandOver) : withHandOver(loaded);
}

/** @param {{ source?: string | Uint8Array }} loaded */
function withHandOver(loaded) {
  const source = Buffer.from(loaded.source ?? "").toString();

  return /^(class Vitest|var Vitest = class) \{/m.test(source) ? { ...loaded, source: source + HAND_OVER } : loaded;
}

module.exports = { load };
