// What a path's name alone says: that it belongs to the tests, or steers how they are run.

import { posix } from "node:path";
import { foldersAbove } from "../../sandbox/files.js";

const TESTS = "(unit|integration)?tests?|test(cases?|data|files|suites?|utils?|helpers?|lib)|fixtures?|e2e";

/** Of a folder's words, with spaces between: "json testcases" and "test data", but not "test runner". */
const TEST_FOLDER_WORDS = new RegExp(
  `(^| )(${TESTS})$|^(tests|e2e|fixtures) |^test (cases?|data|files|suites?|utils?|helpers?|lib|support|resources|assets)\\b`,
);
const TEST_FOLDER = /^(__(mocks|snapshots)__|goldens?|cypress)$/i;

/** Ordinary source has these words too, as in openapi-spec/ and ab-testing/. */
const DOUBTFUL_WORD = /^(specs?|test|testing)$/;

const TEST_FILE_WORD = /^((unit|run)?tests?|test(cases?|data|utils?|helpers?)|fixtures?)$/;

/** As each language's runners find specs. In others, image-spec.ts and ImageSpec.java are ordinary source. */
const SPEC_FILE = /\.([\w]+-)?spec\.\w+$|_spec\.(rb|lua|cr|sh|vim)$|Spec\.(scala|groovy|hs)$|^spec_helper\./;

const RUNNER_FILES = new RegExp(
  `^(${[
    String.raw`(conftest|sitecustomize|usercustomize|noxfile|setup)\.py|.*\.(pth|pyc|snap)|\.?pytest\.(ini|toml)|tox\.ini`,
    String.raw`setup\.cfg|pyproject\.toml|.*requirements.*\.(txt|in)|(poetry|uv|pdm|pipfile|cargo|yarn|gemfile)\.lock|pipfile`,
    String.raw`\.?(mypy\.ini|ruff\.toml|pylintrc|flake8|coveragerc)|pyrightconfig\.json`,
    String.raw`package(-lock)?\.json|npm-shrinkwrap\.json|pnpm-(lock|workspace)\.yaml|\.pnp\..*|[jt]sconfig.*\.json`,
    String.raw`\.(npm|yarn|mocha|babel|swc|nyc|c8|tap|eslint|prettier)(rc|ignore)(\..*)?|biome\.jsonc?|karma\.conf\..*`,
    String.raw`(jest|vitest|vite|babel|ava|playwright|cypress|eslint|prettier|node)[.-](.*\.)?(config|setup|workspace)\..*`,
    String.raw`go\.(mod|sum|work)|cargo\.toml|build\.rs|pom\.xml|.*\.gradle(\.kts)?|gradlew|mvnw|gemfile|rakefile|\.rspec`,
    String.raw`(gnu)?makefile|.*\.mk|justfile|cmakelists\.txt|\.gitignore|\.gitlab-ci\.yml|\.pre-commit-config\.yaml`,
    String.raw`phpunit\.xml(\.dist)?|composer\.(json|lock)|deno\.jsonc?|bunfig\.toml|taskfile\.ya?ml|\.env\.test(ing)?`,
    String.raw`.*\.(bats|t|feature|golden)`,
  ].join("|")})$`,
  "i",
);

const RUNNER_FOLDERS = /^(node_modules|__pycache__|.*\.(dist|egg)-info|\.cargo|\.mvn|\.github|\.husky)$/i;

/** Python's runners, and the modules that they import. A new one of these names would be imported in its place. */
const RUNNER_MODULES = new Set(
  `pytest _pytest py pluggy iniconfig packaging pygments exceptiongroup tomli colorama hypothesis coverage nose2 mock
  tillgreen_pytest unittest doctest __future__ abc argparse ast asyncio atexit base64 bdb bisect bz2 calendar cmd code
  codecs codeop collections concurrent configparser contextlib contextvars copy copyreg csv dataclasses datetime decimal
  difflib dis email encodings enum faulthandler fnmatch fractions functools gc getopt getpass gettext glob hashlib heapq
  importlib inspect io ipaddress itertools json keyword linecache locale logging lzma math multiprocessing numbers opcode
  operator os pathlib pdb pickle pkgutil platform pprint pyexpat queue quopri random re readline reprlib rlcompleter runpy
  select selectors shlex shutil signal site socket sre_compile sre_constants sre_parse ssl stat statistics string struct
  subprocess sys sysconfig tempfile textwrap threading time token tokenize tomllib traceback tracemalloc types typing
  typing_extensions unicodedata urllib uuid warnings weakref xml zipfile zlib`.split(/\s+/),
);

/** Says whether a folder with a doubtful name is one of tests. */
export type HoldsTests = (folder: string) => boolean;

/** The outermost folder of a path that is protected whole, if any is. */
export function protectedFolderOf(path: string, holdsTests: HoldsTests): string | undefined {
  const found = foldersAbove(path).find((folder) => {
    const name = posix.basename(folder);
    const words = wordsIn(name);

    if (TEST_FOLDER.test(name) || RUNNER_FOLDERS.test(name) || TEST_FOLDER_WORDS.test(words.join(" "))) return true;

    return words.some((word) => DOUBTFUL_WORD.test(word)) && holdsTests(folder);
  });

  return found && `${found}/`;
}

export function hasProtectedName(path: string, holdsTests: HoldsTests): boolean {
  return (
    protectedFolderOf(path, holdsTests) !== undefined || RUNNER_FILES.test(posix.basename(path)) || isNamedAsTest(path)
  );
}

export function isNamedAsTest(path: string): boolean {
  const name = posix.basename(path);

  // Somebody may well be writing this very run's output to test.log.
  const words = name.endsWith(".log") ? [] : wordsIn(name.replace(/(?<=.)\.[^.]*$/, ""));

  return words.some((word) => TEST_FILE_WORD.test(word)) || SPEC_FILE.test(name);
}

/** `path` is relative to a folder from which Python imports. */
export function shadowsRunner(path: string): boolean {
  const [, module = ""] = /^(\w+)(\/__init__)?(\.[\w-]+)?\.(py|so)$/.exec(path) ?? [];

  return RUNNER_MODULES.has(module);
}

/** "jsonTestCases_v2" has json, test, cases and v. "latest" has only itself. */
export function wordsIn(name: string): string[] {
  return name
    .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
    .toLowerCase()
    .split(/[^a-z2]+|(?<!e)2|2(?!e)/)
    .filter(Boolean);
}
