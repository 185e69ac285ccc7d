import { expect, test } from "vitest";
import { exec } from "../../src/commands/exec.js";
import { checkAgainst } from "../support/docker.js";
import { fileWith } from "../support/files.js";
import { DOUBLING } from "../support/programs.js";
import { loadTasks } from "../support/tasks.js";

const RIGHT_SCRIPT = "read n\necho $((2 * n))\n";

test.each([
  ["passed", RIGHT_SCRIPT],
  ["passed", "awk '{ print 2 * $1 }'"],
  ["passed", `Here it is:\n\n\`\`\`bash\n${RIGHT_SCRIPT}\`\`\`\n\nIt's short.`],
  ["passed", `cat >/dev/null <<'END'\n\`\`\`sh\nexit 3\n\`\`\`\nEND\n${RIGHT_SCRIPT}`],
  ["passed", `Twice n is n << 1, and x='s is read with <<< line:\n\n\`\`\`sh\n${RIGHT_SCRIPT}\`\`\``],
  ["failed", "echo 1"],
  ["compile_error", "if true; then"],
  ["timeout", "while :; do :; done"],
])("%s: %j", async (verdict, solution) => {
  expect(await checkAgainst(DOUBLING, solution, { language: "sh", limits: { timeout: 1 } })).toMatchObject({ verdict });
});

test("exec knows a script by its name", async () => {
  expect(await exec(fileWith("greet.sh", 'echo "hi $1"; exit 3'), { args: ["you"] })).toMatchObject({
    stdout: "hi you\n",
    exit_code: 3,
  });
});

test("a script among the files to write does not make a task one of Bash", async () => {
  const tasks = await loadTasks(
    [["build.sh", "main.go"], ["run.sh"]].map((writes) => ({ prompt: "p", writes, tests: { command: "pytest" } })),
  );

  expect(tasks.map(({ language }) => language)).toEqual(["go", "python"]);
});
