import type { ContainerCreateOptions } from "dockerode";
import { foldersAbove } from "../files.js";
import type { Limits } from "../limits.js";
import type { ContainerSpec, Programs, Role, SandboxFile } from "../sandbox.js";

/** Each role has its own user and private folders. Neither can read the other's, or signal its processes. */
export const PLACES: Record<Role, { user: number; home: string; tmp: string }> = {
  candidate: { user: 61001, home: "/work", tmp: "/tmp" },
  tests: { user: 61002, home: "/sealed", tmp: "/sealed" },
};

/** The process limit counts threads, so the supervisor's are added to what the task allows. */
const SUPERVISOR_THREADS = 16;

/** So are those of a runtime with a kernel of its own, such as gVisor, which ends if it cannot start one. */
const RUNTIME_THREADS = 512;

/** The same for every host, since a verdict must not depend on where its worker runs. */
const PAGE_BYTES = 4096;
const OPEN_FILES = 1024;
const CPU_PERIOD_MICROSECONDS = 100_000;

/** Files live in memory. Together these stay under half of it, so that a full disk is an error and not a kill. */
export function diskSpace(limits: Limits): Record<Role | "tmp" | "shm", number> {
  const share = (fraction: number): number => Math.floor(limits.memory * fraction);

  return { candidate: share(0.2), tests: share(0.1), tmp: share(0.1), shm: share(0.08) };
}

/** The room that files may take in a sandbox, where each, and each folder, takes a page of memory more. */
export function roomFor(files: readonly SandboxFile[] = []): number {
  const folders = new Set(files.flatMap(({ path }) => foldersAbove(path)));

  return files.reduce(
    (total, { content }) => total + Buffer.byteLength(content) + PAGE_BYTES,
    folders.size * PAGE_BYTES,
  );
}

/** An input file lives in the container's memory, so a large one must not use up the program's. */
export function withRoomForInput(containerSpec: ContainerSpec, bytes: number): ContainerSpec {
  const { limits } = containerSpec;
  if (bytes <= limits.memory / 64) return containerSpec;

  // A power of two, so that tasks can still share waiting containers.
  return { ...containerSpec, limits: { ...limits, memory: limits.memory + 2 ** Math.ceil(Math.log2(bytes)) } };
}

/** A candidate too large to be unpacked must get a verdict, not a fault. */
export function filesFit({ candidate, tests, fixed }: Programs, limits: Limits): boolean {
  const disk = diskSpace(limits);

  return roomFor(candidate.files) + roomFor(fixed) <= disk.candidate && roomFor(tests?.files) <= disk.tests;
}

/** Every restriction that the engine puts on a sandbox. Time and output are the supervisor's to limit. */
export function restrictedContainer(
  { image, limits, hostsFile, removesItself, home = PLACES.candidate.home }: ContainerSpec,
  labels: Record<string, string>,
  runtime?: string,
): ContainerCreateOptions & { HostConfig: { CgroupnsMode: "private" } } {
  const { candidate, tests } = PLACES;
  const disk = diskSpace(limits);

  return {
    Image: image,
    Labels: labels,

    // Only the supervisor runs, with none of the host's environment.
    Entrypoint: ["/opt/tillgreen/supervisor"],
    Cmd: [],
    User: "0:0",
    WorkingDir: "/",
    Env: [],
    Hostname: "sandbox",
    Healthcheck: { Test: ["NONE"] },

    // Its stdin closes when we go away, and then it ends the container.
    OpenStdin: true,
    StdinOnce: true,
    AttachStdin: true,
    AttachStdout: true,
    AttachStderr: true,
    Tty: false,

    // No network but loopback. With this flag as well as the mode below, a container starts twice as fast.
    NetworkDisabled: !hostsFile,

    HostConfig: {
      Runtime: runtime,
      AutoRemove: removesItself,
      NetworkMode: "none",

      // With a hosts file comes a resolv.conf, which would otherwise be the host's.
      Dns: ["127.0.0.1"],
      DnsSearch: ["."],
      IpcMode: "private",

      // In the host's namespace, the supervisor would read the whole machine's time and memory kills as the candidate's.
      CgroupnsMode: "private",
      Init: false,

      // No privileges beyond starting and killing the two users' processes. The engine's seccomp profile applies.
      CapDrop: ["ALL"],
      CapAdd: ["SETUID", "SETGID", "KILL"],
      SecurityOpt: ["no-new-privileges"],

      // No host mounts, and nothing writable but these. The supervisor opens each to one of the users.
      ReadonlyRootfs: true,
      ShmSize: disk.shm,
      Tmpfs: {
        [home]: `rw,exec,nosuid,nodev,size=${disk.candidate},mode=700`,
        [candidate.tmp]: `rw,exec,nosuid,nodev,size=${disk.tmp},mode=700`,
        [tests.home]: `rw,noexec,nosuid,nodev,size=${disk.tests},mode=700`,
      },

      // Memory without swap, CPU, processes and open files.
      Memory: limits.memory,
      MemorySwap: limits.memory,
      CpuPeriod: CPU_PERIOD_MICROSECONDS,
      CpuQuota: Math.round(limits.cpus * CPU_PERIOD_MICROSECONDS),
      PidsLimit: limits.pids + SUPERVISOR_THREADS + (/runc|crun/.test(runtime ?? "runc") ? 0 : RUNTIME_THREADS),
      Ulimits: [
        { Name: "nofile", Soft: OPEN_FILES, Hard: OPEN_FILES },
        { Name: "core", Soft: 0, Hard: 0 },
      ],

      // Nothing that a candidate prints reaches the host's disk.
      LogConfig: { Type: "none", Config: {} },
    },
  };
}
