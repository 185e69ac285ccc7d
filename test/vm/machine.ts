// A Debian machine under emulation, with cgroup v2, systemd and AppArmor, and with no network. It needs root.

import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { read } from "../support/files.js";

const PACKAGES = [
  "linux-image-cloud-amd64,initramfs-tools,systemd-sysv,dbus,udev,apparmor,iptables,iproute2",
  "docker.io,docker-cli,nodejs,redis-server",
  "rootlesskit,slirp4netns,uidmap,dbus-user-session,libpam-systemd,passwd",
].join(",");

/** Takes a command in base64 on the second serial port, and answers with its status and its outputs. */
const AGENT = `
exec </dev/ttyS1 >/dev/ttyS1
stty raw -echo
echo ready
while read -r line; do
  sh -ec "$(echo "$line" | base64 -d)" </dev/null >/run/out 2>/run/err
  echo "$? $(base64 -w0 /run/out) $(base64 -w0 /run/err)"
done`;

const UNIT = `
[Unit]
After=basic.target
[Service]
ExecStart=/bin/sh /agent.sh
[Install]
WantedBy=multi-user.target`;

function sh(script: string, cwd: string) {
  return promisify(execFile)("sh", ["-ec", script], { cwd, maxBuffer: Infinity });
}

/** The system's disk, kernel and initrd. They take minutes to make, so they are kept for the next time. */
async function system(): Promise<string> {
  const name = createHash("sha256").update([PACKAGES, AGENT, UNIT].join()).digest("hex").slice(0, 12);
  const dir = join("/var/tmp", `tillgreen-vm-${name}`);
  if (existsSync(dir)) return dir;

  const partial = `${dir}.partial`;
  rmSync(partial, { recursive: true, force: true });
  mkdirSync(partial, { mode: 0o700 });
  await sh(`mmdebstrap --variant=apt --include=${PACKAGES} trixie root`, partial);

  writeFileSync(join(partial, "root/agent.sh"), AGENT);
  writeFileSync(join(partial, "root/etc/systemd/system/agent.service"), UNIT);

  await sh(
    `chroot root systemctl enable agent.service
    chroot root systemctl disable redis-server.service
    chroot root useradd --create-home --uid 1000 user
    echo '127.0.0.1 localhost' >root/etc/hosts
    cp root/boot/vmlinuz-* kernel
    cp root/boot/initrd.img-* initrd
    mke2fs -q -t ext4 -d root disk 10G
    rm -r root`,
    partial,
  );

  renameSync(partial, dir);
  return dir;
}

/** Boots it, with a copy of the folder `shared` at /mnt. */
export async function boot(shared: string) {
  const cwd = await system();
  const scratch = join(tmpdir(), `tillgreen-vm-${process.pid}`);

  mkdirSync(scratch);
  await sh(`mke2fs -q -t ext4 -d '${shared}' disk 4G`, scratch);

  const disks = ["disk", join(scratch, "disk")].flatMap((file) => ["-drive", `file=${file},format=raw,if=virtio`]);
  const qemu = spawn(
    "qemu-system-x86_64",
    [
      ..."-accel tcg -cpu max -smp 2 -m 4G -nic none -display none -monitor none -snapshot -no-reboot".split(" "),
      ..."-kernel kernel -initrd initrd -append".split(" "),
      "root=/dev/vda rw console=ttyS0 panic=1 mitigations=off",
      ...disks,
      ...[`file:${join(scratch, "console")}`, "stdio"].flatMap((port) => ["-serial", port]),
    ],
    { cwd, stdio: ["pipe", "pipe", "inherit"] },
  );

  const ended = once(qemu, "close");
  const lines = createInterface({ input: qemu.stdout })[Symbol.asyncIterator]();

  const answer = async () => {
    const { value, done } = await lines.next();
    if (done) throw new Error(`The machine has stopped. Its console ends:\n${read(scratch, "console").slice(-2000)}`);
    return value;
  };

  const run = async (command: string) => {
    qemu.stdin.write(`${btoa(command)}\n`);

    const [status, ...outputs] = (await answer()).split(" ");
    const [stdout = "", stderr = ""] = outputs.map((output) => Buffer.from(output, "base64").toString());
    return { status: Number(status), stdout, stderr };
  };

  /** The output of a command that must succeed. */
  const outputOf = async (command: string) => {
    const { status, stdout, stderr } = await run(command);
    if (status !== 0) throw new Error(`${command}\nended with ${status}:\n${stdout}${stderr}`);
    return stdout;
  };

  const stop = async () => {
    qemu.kill("SIGKILL");
    await ended;
    rmSync(scratch, { recursive: true, force: true });
  };

  await answer();
  await outputOf("mount /dev/vdb /mnt");

  return { run, outputOf, stop };
}
