import { createRequire } from "node:module";

const ESBUILD = "/opt/tillgreen/bin/esbuild";

/** What esbuild made, or its complaints. Types are taken out, and not checked. */
export function esbuild(args: string[], input = ""): { code: string } | { errors: string } {
  // Loaded only now, since most JavaScript does without it.
  const { spawnSync }: typeof import("node:child_process") = createRequire("/")("node:child_process");

  const common = ["--target=node20", "--log-level=error", "--log-limit=3", "--charset=utf8"];
  const { status, stdout, stderr, error } = spawnSync(ESBUILD, [...args, ...common], {
    input,
    encoding: "utf8",
    env: { GOMAXPROCS: "1" },
    maxBuffer: Infinity,
  });

  return status === 0 ? { code: stdout } : { errors: error?.message ?? stderr.trim() };
}
