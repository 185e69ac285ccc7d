// Compiles src/ and workers/ into dist/, and adds what tsc does not make: the dashboard and the schema of task files.

import { execFileSync } from "node:child_process";
import { chmodSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { taskJsonSchema } from "../src/task/json-schema.js";

rmSync("dist", { recursive: true, force: true });
for (const project of [".", "workers"]) {
  execFileSync(process.execPath, ["node_modules/typescript/bin/tsc", "--project", project], { stdio: "inherit" });
}
chmodSync("dist/cli/main.js", 0o755);

await bundleDashboard();
writeFileSync("dist/task.schema.json", taskJsonSchema());

// scripts/prepare.sh builds again if any source is newer than this.
writeFileSync("dist/.built", "");

async function bundleDashboard(): Promise<void> {
  const { metafile } = await build({
    entryPoints: ["src/web/main.tsx", "src/web/style.css"],
    outdir: "dist/web",
    bundle: true,
    minify: true,
    metafile: true,
    legalComments: "none",
  });

  const used = Object.values(metafile.outputs).flatMap(({ inputs }) => Object.keys(inputs));
  const packages = new Set(used.flatMap((path) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));

  // The script goes inside every report, where the start of an HTML comment would change how its end is found.
  const script = readFileSync("dist/web/main.js", "utf8").replaceAll("<!--", String.raw`\x3C!--`);
  writeFileSync("dist/web/main.js", `/*\n${Array.from(packages, licenceOf).join("\n")}*/\n${script}`);
}

function licenceOf(folder: string): string {
  const name = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  if (name === undefined) throw new Error(`${folder} has no licence to pass on.`);

  // A browser reads any line end as a line feed, and the page's policy has the script's hash.
  const text = readFileSync(join(folder, name), "utf8").replaceAll("\r", "");
  return `This includes ${folder.replace(/.*node_modules\//, "")}, under this licence:\n\n${text}`;
}
