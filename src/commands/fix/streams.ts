import { execFileSync } from "node:child_process";
import { constants, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

/**
 * A child's three standard descriptors, and our ends of its output. Node's own "pipes" are sockets, on which Linux
 * refuses to open /dev/stdin or /dev/stderr, as agents and scripts often do.
 */
export function openStreams(input: string): { theirs: number[]; stdout: Socket; stderr: Socket } {
  const folder = mkdtempSync(join(tmpdir(), "tillgreen-streams-"));
  const paths = { stdin: join(folder, "0"), stdout: join(folder, "1"), stderr: join(folder, "2") };

  const reader = (path: string): Socket =>
    new Socket({ fd: openSync(path, constants.O_RDONLY | constants.O_NONBLOCK), readable: true, writable: false });

  try {
    writeFileSync(paths.stdin, input);
    execFileSync("mkfifo", [paths.stdout, paths.stderr]);

    const [stdout, stderr] = [reader(paths.stdout), reader(paths.stderr)];
    return {
      theirs: [openSync(paths.stdin, "r"), openSync(paths.stdout, "w"), openSync(paths.stderr, "w")],
      stdout,
      stderr,
    };
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
