import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { exec } from "../../src/index.js";
import { tillgreen } from "../support/cli.js";
import { folderWith, read } from "../support/files.js";

test("only plain files come back, and no more than fit", async () => {
  const code = `ln -s /etc/passwd link; ln -s /etc folder; ln -s /dev/zero device; mkfifo pipe; truncate -s 1T huge
    printf '\\377' >a.bin; echo x >__proto__; mkdir many; for n in $(seq 200); do echo >many/$n; done`;
  const { files = {}, files_missing } = await exec({ code, language: "bash" }, { returnFiles: ["**", "none"] });

  expect(Object.keys(files).filter((path) => !path.startsWith("many/"))).toEqual(["__proto__", "a.bin"]);
  expect([Object.keys(files).length, files["a.bin"]]).toEqual([100, Buffer.from([255])]);
  expect(files_missing).toEqual(['No plain file matches "none".', expect.stringContaining("103 of the files")]);
  await expect(exec({ code: "", language: "bash" }, { returnFiles: "../*" })).rejects.toThrow(
    "within the program's folder",
  );
});

test("what a program wrote before its time was up comes back", async () => {
  const ran = await exec({ code: "echo -n 1 >f; sleep 9", language: "bash" }, { returnFiles: "f", timeout: 0.5 });

  expect(ran).toMatchObject({ limit: "timeout", files: { f: Buffer.from("1") } });
});

test("the command line replaces only a file that was named, and writes through no link", async () => {
  const script = "echo new | tee named.txt other.txt >/dev/null; printf '\\377' >b.bin";
  const cwd = folderWith({
    "a.sh": script,
    "b.sh": "mkdir away z; echo x | tee away/x z/.hidden other.txt other.3.txt",
    "out/named.txt": "old",
    "out/other.txt": "old",
  });
  mkdirSync(join(cwd, "elsewhere"));
  symlinkSync("../elsewhere", join(cwd, "out/away"));

  const first = await tillgreen(["exec", "a.sh", "--return", "named.txt", "--return", "*", "--out", "out"], { cwd });
  expect(first.status).toBe(0);
  expect(["named.txt", "other.txt", "other.2.txt"].map((name) => read(cwd, "out", name))).toEqual([
    "new\n",
    "old",
    "new\n",
  ]);
  expect([...readFileSync(join(cwd, "out/b.bin"))]).toEqual([255]);

  const second = await tillgreen(
    [
      "exec",
      "b.sh",
      "--return",
      "away/x",
      "--return",
      "z",
      "--return",
      "othe?.txt",
      "--return",
      "other.3.txt",
      "--out",
      "out",
    ],
    { cwd },
  );
  expect(second.stderr).toContain("away is a link or a file");
  expect(["z/.hidden", "other.3.txt", "other.4.txt"].map((name) => read(cwd, "out", name)).join("")).toBe("x\nx\nx\n");
  expect(readdirSync(join(cwd, "elsewhere"))).toEqual([]);
});
