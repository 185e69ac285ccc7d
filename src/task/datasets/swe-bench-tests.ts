// How an instance's tests are run and read: by its own script, or else by what the harness knows of its repository.

import type { LogFormat } from "../../check/repository/suite.js";
import { shellWord } from "../../host/shell.js";

export const WORKDIR = "/testbed";

export interface InstanceTests {
  /** For bash: what puts the project's environment in place, before its tests or any other command. */
  prepare: string;
  command: string;
  log: LogFormat;
}

interface Described {
  repo: string;
  version: string;
  test_patch: string;
  eval_script?: string | null;
  log_parser?: string | null;
}

const PYTEST = "pytest -rA";

const WITH_PYTEST = `astropy/astropy matplotlib/matplotlib marshmallow-code/marshmallow pallets/flask psf/requests
  pvlib/pvlib-python pydata/xarray pydicom/pydicom pylint-dev/astroid pylint-dev/pylint pytest-dev/pytest
  pyvista/pyvista scikit-learn/scikit-learn sqlfluff/sqlfluff`.split(/\s+/);

const COMMANDS = new Map<string, (version: string) => string>([
  ...WITH_PYTEST.map((repo) => [repo, () => PYTEST] as const),
  [
    "astropy/astropy",
    (version) => (/^[01]\./.test(version) ? `${PYTEST} -vv -o console_output_style=classic --tb=no` : PYTEST),
  ],
  [
    "django/django",
    (version) => `./tests/runtests.py --verbosity 2${version === "1.9" ? "" : " --settings=test_sqlite --parallel 1"}`,
  ],
  ["mwaskom/seaborn", () => "pytest --no-header -rA"],
  ["sphinx-doc/sphinx", () => "tox --current-env -epy39 -v --"],
  ["sympy/sympy", () => "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose"],
]);

const PYTEST_PARSER = new RegExp(
  "^parse_log_(pytest(_options|_v2)?|astroid|astropy|flask|marshmallow|matplotlib|pvlib|pydicom|pylint|pyvista|requests|scikit|seaborn|sphinx|sqlfluff|xarray)$",
);

const NO_TEST_FILE = /(\.(json|png|txt|md|jpe?g|pkl|ya?ml|toml)|csv)$/;

const ACTIVATE = [
  'export PATH="/opt/miniconda3/envs/testbed/bin:$PATH"',
  "source /opt/miniconda3/bin/activate 2>/dev/null && conda activate testbed",
];

/** The harness installs the project again after a patch, which a read-only image cannot. These do what that is for. */
const FROM_THE_TREE = `export PYTHONPATH="${WORKDIR}\${PYTHONPATH:+:$PYTHONPATH}"`;
const INSTALLED_AS_A_COPY = ["django/django", "psf/requests"];
const REBUILD = String.raw`if grep -qE '\.(pyx|px[di]|tp|[ch]|cpp)"' "$TMPDIR/.tillgreen/draft.json"; then python setup.py build_ext --inplace >/dev/null; fi`;

const OLD_DJANGO = "export LANG=en_US.UTF-8 LC_ALL=en_US.UTF-8 LANGUAGE=en_US:en PYTHONIOENCODING=utf8";

/** A string completes "the instance ...". */
export function testsOfInstance(instance: Described): InstanceTests | string {
  const { repo, eval_script, log_parser } = instance;
  const parser =
    log_parser ?? (COMMANDS.has(repo) ? `parse_log_${/django|sympy/.exec(repo)?.[0] ?? "pytest"}` : undefined);
  if (parser === undefined)
    return `is of ${repo}, whose tests are not known. Use a file whose rows have an eval_script and a log_parser`;

  const log =
    parser === "parse_log_django"
      ? "django"
      : parser === "parse_log_sympy"
        ? "sympy"
        : PYTEST_PARSER.test(parser) && "pytest";
  if (!log) return `has its log read by ${parser}, and only those of the Python projects are known`;

  const found = eval_script ? fromScript(eval_script) : fromTable(instance);
  if (!found) return "has no eval_script that marks where its tests start and end";

  // There is no history from which a build could work out the version.
  const version = `export SETUPTOOLS_SCM_PRETEND_VERSION=${shellWord(instance.version || "0")}`;
  const prepare = [...ACTIVATE, ...found.settings, ...(INSTALLED_AS_A_COPY.includes(repo) ? [FROM_THE_TREE] : [])];

  return { prepare: prepare.join("\n"), command: `(${version}; ${REBUILD})\n${found.command}`, log };
}

/** The rest of a script resets and patches the tests, which a check does by itself. */
function fromScript(script: string): { settings: string[]; command: string } | undefined {
  const [, before, command] =
    /^([^]*)^.*>>>>> Start Test Output.*\n([^]*?)^.*>>>>> End Test Output/m.exec(script.replaceAll("\r\n", "\n")) ?? [];
  if (before === undefined || command === undefined) return undefined;

  const lines = before.replace(/<<-? *['"]?(\w+)['"]?.*\n[^]*?^\1$/gm, "").split("\n");

  return { settings: [...new Set(lines.filter((line) => /^(export|source|conda activate|cd) /.test(line)))], command };
}

function fromTable({ repo, version, test_patch }: Described): ReturnType<typeof fromScript> {
  const runner = COMMANDS.get(repo)?.(version);
  const files = Array.from(test_patch.matchAll(/^diff --git a\/.* b\/(.*?)\r?$/gm), ([, path = ""]) => path).filter(
    (path) => !NO_TEST_FILE.test(path),
  );

  const isDjango = repo === "django/django";
  const targets = isDjango ? files.map((path) => path.replace(/^tests\/|\.py$/g, "").replaceAll("/", ".")) : files;

  return runner === undefined
    ? undefined
    : {
        settings: isDjango && /^(1\.([7-9]|1\d)|[23]\.)/.test(version) ? [OLD_DJANGO] : [],
        command: [runner, ...targets.map(shellWord)].join(" "),
      };
}
