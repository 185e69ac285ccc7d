// `doctor`, and the forgeries and abuses of test/fixtures/cases, on the kind of host that most users have.

import { chmodSync, cpSync, createWriteStream, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pipeline } from "node:stream/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { recipeFor } from "../../src/sandbox/docker/images/images.js";
import { engine } from "../support/docker.js";
import { read, ROOT, rowsOf } from "../support/files.js";
import { boot } from "./machine.js";

/** Emulation is many times slower, so the time limit is longer, and so are the sleeps of the one case that races them. */
const TIMEOUT = 15;
const SAMPLES = read(ROOT, "test/fixtures/cases/samples.jsonl").replaceAll("time.sleep(1)", "time.sleep(8)");

const AS_USER = "runuser -u user -- env HOME=/home/user XDG_RUNTIME_DIR=/run/user/1000";

const ENGINES = [
  {
    name: "the system's engine",
    prefix: "",
    socket: "/var/run/docker.sock",

    // Under this default a container sees the whole machine's cgroup, unless it asks for its own.
    start: `echo '{"default-cgroupns-mode": "host"}' >/etc/docker/daemon.json; systemctl restart docker`,
    security: "apparmor",
  },
  {
    name: "a rootless engine",
    prefix: AS_USER,
    socket: "/run/user/1000/docker.sock",
    start: `
      systemctl stop docker.socket docker containerd
      rm -f /var/run/docker.sock
      loginctl enable-linger user
      systemctl start user@1000
      ${AS_USER} systemd-run --user --unit=docker --property=Delegate=yes --property=Type=notify \\
        --property=NotifyAccess=all --property=TimeoutStartSec=600 --setenv=PATH=/usr/sbin:/usr/bin \\
        /usr/share/docker.io/contrib/dockerd-rootless.sh || { journalctl --no-pager -n 60; false; }`,
    security: "rootless",
  },
];

let machine: Awaited<ReturnType<typeof boot>>;

beforeAll(async () => {
  const shared = mkdtempSync(join(tmpdir(), "tg-test-"));
  chmodSync(shared, 0o755);

  try {
    for (const name of ["dist", "node_modules", "sandbox-images", "package.json"]) {
      cpSync(join(ROOT, name), join(shared, name), { recursive: true, verbatimSymlinks: true });
    }

    cpSync(join(ROOT, "test/fixtures/cases/tasks.yaml"), join(shared, "tasks.yaml"));
    writeFileSync(join(shared, "samples.jsonl"), SAMPLES);
    await pipeline(await engine.getImage(recipeFor("python").tag).get(), createWriteStream(join(shared, "images.tar")));

    machine = await boot(shared);
  } finally {
    rmSync(shared, { recursive: true, force: true });
  }
});

afterAll(() => machine?.stop());

describe.each(ENGINES)("$name", ({ prefix, socket, start, security }) => {
  const docker = `${prefix} docker --host unix://${socket}`;
  const tillgreen = `cd /tmp; ${prefix} node /mnt/dist/cli/main.js`;

  beforeAll(() => machine.outputOf(`${start}\n${docker} load --input /mnt/images.tar`));

  test("has cgroup v2 under systemd, and doctor finds it and proves every limit", async () => {
    const info = JSON.parse(await machine.outputOf(`${docker} info --format json`));
    const { ok, findings } = JSON.parse((await machine.run(`${tillgreen} doctor --json`)).stdout);

    expect(info).toMatchObject({ CgroupVersion: "2", CgroupDriver: "systemd" });
    expect(info.SecurityOptions).toContain(`name=${security}`);
    expect(findings.filter(({ status }: any) => status === "problem")).toEqual([]);
    expect([ok, findings.length, findings[0].detail]).toEqual([true, 12, expect.stringContaining(socket)]);

    process.stdout.write(`${findings[0].detail}\n`);
  });

  test.each(["fresh", "reused"])("gives each case its verdict in %s containers", async (mode) => {
    const out = `/tmp/${security}-${mode}`;
    await machine.outputOf(
      `${tillgreen} check /mnt/tasks.yaml /mnt/samples.jsonl --containers ${mode} --timeout ${TIMEOUT} --out ${out}`,
    );

    const rows = (await machine.outputOf(`cat ${out}/results.jsonl`))
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line));
    const mistaken = rows.filter(({ verdict, input }) => !input.expect.includes(verdict));

    expect(rows).toHaveLength(rowsOf(ROOT, "test/fixtures/cases/samples.jsonl").length);
    expect(mistaken.map(({ input, verdict, feedback, reason }) => [input.case, verdict, feedback, reason])).toEqual([]);
    expect(await machine.outputOf(`${docker} ps --all --quiet`)).toBe("");
  });
});
