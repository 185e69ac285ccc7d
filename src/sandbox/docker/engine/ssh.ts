// An engine on another host is reached as Docker's own client does it: through the user's ssh, with its settings, keys
// and known hosts. dockerode's built-in client would accept any host's key.

import { spawn } from "node:child_process";
import { Agent } from "node:http";
import { Duplex } from "node:stream";
import type { Environment } from "../../../host/environment.js";

export function sshAgentFor({ hostname, port, username }: URL, env: Environment): Agent {
  const args = [
    // There may be no terminal, and many connections are made at once, so nothing can be asked.
    ["-T", "-o", "BatchMode=yes"],
    username ? ["-l", decodeURIComponent(username)] : [],
    port ? ["-p", port] : [],
    ["--", hostname.replace(/^\[(.*)\]$/, "$1"), "docker", "system", "dial-stdio"],
  ].flat();

  return Object.assign(new Agent(), { createConnection: () => connectionThrough(args, env) });
}

function connectionThrough(args: string[], env: Environment): Duplex {
  // In a group of its own, so that Ctrl-C leaves it there to remove the containers. It ends when its stdin does.
  const ssh = spawn("ssh", args, { env, detached: process.platform !== "win32" });
  let said = "";

  const connection = new Duplex({
    read: () => ssh.stdout.resume(),
    write: (bytes: Buffer, _encoding, done) => ssh.stdin.write(bytes, () => done()),
    final: (done) => ssh.stdin.end(() => done()),
    destroy(error, done) {
      ssh.kill();
      done(error);
    },
  });

  // Its exit says why a write failed.
  ssh.stdin.on("error", () => {});
  ssh.stdout.on("data", (bytes: Buffer) => connection.push(bytes) || ssh.stdout.pause());
  ssh.stderr.on("data", (bytes: Buffer) => (said = (said + bytes.toString()).slice(-1000)));

  ssh.on("error", () => connection.destroy(new Error("ssh cannot be started, so install OpenSSH's client")));
  ssh.on("close", (status) => {
    if (status === 0) connection.push(null);
    else connection.destroy(new Error(`ssh said "${lastLineOf(said)}"`));
  });

  return connection;
}

function lastLineOf(text: string): string {
  return text.trim().replace(/^.*\n|\.$/gs, "");
}
