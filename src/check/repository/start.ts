import { posix } from "node:path";
import type { Repository } from "../../draft/repository.js";
import { UNFINISHED } from "../command/journal.js";
import type { Tally } from "../command/tally.js";
import type { Ending } from "../../sandbox/sandbox.js";
import type { Workspace } from "../../repository/workspace.js";

const NO_PROGRAM =
  /^(\S+?): (?:(?:line )?\d+: )?(?:exec: )?.+: (?:(?:command )?not found|Permission denied|No such file or directory)$/m;

/** How the usual runners say that they were not given what they need to begin. */
const CANNOT_START = new RegExp(
  [
    String.raw`^\S*sh: .*[Ss]yntax error|^\S*sh: \d+: (cannot open|can't cd)`,
    String.raw`^npm (ERR!|error) (Missing script|enoent|could not determine executable|code ENOTCACHED)|^Unknown command: "`,
    String.raw`^error Command ".*" not found|ERR_PNPM_(NO_SCRIPT|NO_IMPORTER_MANIFEST_FOUND)`,
    String.raw`^\S*node: (bad option|.* is not allowed in NODE_OPTIONS)|^Could not find '|requireStack: \[\]`,
    String.raw`^No tests found|^No test files found|^Error: No test files found`,
    String.raw`^\S*python[\d.]*: (No module named|can't open file)|^ImportError: Start directory is not importable`,
    String.raw`^ERROR: (usage:|file or directory not found|not found:)|^=* ?(no tests ran|\d+ deselected) in |^NO TESTS RAN`,
    String.raw`^\S*python[\d.]* -m unittest[^:\n]*: error: `,
    String.raw`Failed to import test module: (?<module>\w+)\n(.*\n){1,8}ModuleNotFoundError: No module named '\k<module>'`,
    String.raw`^make: \*\*\* (No rule to make target '[^']*'\.|No targets specified)|^make: \*\*\* .* Error 12[67]$`,
    String.raw`go\.mod file not found|does not contain main module|^error: could not find .Cargo\.toml`,
  ].join("|"),
  "m",
);

/** How toolchains say that they are too old, and installers that they lack what they would have to fetch. */
const LACKS = new RegExp(
  [
    String.raw`go\.(mod|work) requires go >= |^go: download go\d|module lookup disabled by GOPROXY=off|missing go\.sum entry`,
    String.raw`requires rustc \d|^error: rustc [\d.]+ is not supported by|feature .edition\d+. is required`,
    String.raw`may not be used on the stable release channel|but --offline was specified|you're using offline mode`,
    String.raw`(release version \d+|class file (major )?version [\d.]+) (is )?not supported|invalid (target|source) release`,
    String.raw`UnsupportedClassVersionError|Unsupported class file major version|Cannot find a Java installation`,
    String.raw`Cannot access \S+ .* in offline mode|No cached version .*available for offline mode|Detected (JDK|Maven) [Vv]ersion`,
    String.raw`Could not (transfer artifact|GET 'http)|^Exception in thread "main" java\.net\.UnknownHostException`,
    String.raw`ERR_PNPM_(UNSUPPORTED_ENGINE|BAD_PM_VERSION|META_FETCH_FAIL|NO_OFFLINE_\w+)|Failed to switch pnpm to`,
    String.raw`requires at least Node\.js v|requires Node\.js (version )?\d|The engine "node" is incompatible`,
    String.raw`defines "packageManager": "yarn@|^npm (ERR!|error) code (EBADENGINE|EBADDEVENGINES)`,
    String.raw`requires a different Python|CMake [\d.]+ or higher is required`,
  ].join("|"),
  "m",
);

/**
 * What the image lacks, if that explains a failure before any draft. A failing test may print anything, so a
 * toolchain's complaint counts only if no test has failed.
 */
export function lackOfImage({ too_old }: Repository, tally: Tally, output: string): string | undefined {
  if (/EROFS: read-only file system, \w+ '\S*node_modules\//.test(output))
    return "A tool writes into node_modules, which is read-only unless the memory limit is ten times its size or more.";

  const line = tally.counts.failed === 0 && output.split("\n").find((text) => LACKS.test(text));

  return line ? `The toolchain is too old, or a dependency is missing: ${line.trim()}` : too_old;
}

/** Whether the first check failed before any of the project's code could be to blame. No writer can repair that. */
export function couldNotStart(
  { base, protection }: Workspace,
  { limit, candidate }: Ending,
  tally: Tally,
  output: string,
): boolean {
  const status = limit ? 0 : (candidate?.code ?? 0);

  // Neither a runner that ends before it has reported nor a name that unittest cannot import shows that a test was found.
  const hasFoundTests = tally.results.some(
    ({ name, detail }) => detail !== UNFINISHED && !name.startsWith("unittest.loader._FailedTest."),
  );
  if (status === 0 || tally.counts.passed > 0 || hasFoundTests) return false;

  const [, reporter] = NO_PROGRAM.exec(output) ?? [];
  const script = reporter && posix.normalize(reporter);

  // A script under test may be what misspelt a command.
  if (script && base.has(script) && !protection.covers(script)) return false;

  return status === 126 || status === 127 || CANNOT_START.test(output);
}
