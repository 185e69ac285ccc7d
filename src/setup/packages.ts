import { readFileSync } from "node:fs";
import type { Environment } from "../host/environment.js";
import { findProgram, runTool } from "../host/programs.js";

export interface Host {
  platform: NodeJS.Platform;
  isRoot: boolean;

  /** ID and ID_LIKE from /etc/os-release. */
  family: string[];
}

export function thisHost(): Host {
  let release = "";
  try {
    release = readFileSync("/etc/os-release", "utf8");
  } catch {
    // Only Linux has the file.
  }

  const family = [...release.matchAll(/^ID(?:_LIKE)?="?([^"\n]*)/gm)].flatMap(([, ids = ""]) => ids.split(" "));
  return { platform: process.platform, isRoot: process.getuid?.() === 0, family };
}

export function mayInstall(host: Host): boolean {
  return host.isRoot && usesApt(host);
}

/** What a person must do, as a sentence. */
export function howToGetAnEngine(host: Host): string {
  if (mayInstall(host)) return "Start yours, or run `tillgreen setup`, which installs and starts one.";
  if (host.platform === "darwin") return "Start Docker Desktop, or run: brew install colima docker && colima start";
  if (host.platform === "win32") return "Start Docker Desktop, and use tillgreen inside WSL 2.";

  const installers: [boolean, string][] = [
    [usesApt(host), "apt-get install docker.io"],
    [host.family.includes("fedora"), "dnf install moby-engine"],
    [host.family.includes("arch"), "pacman -S docker"],
  ];
  const command = installers.find(([applies]) => applies)?.[1];

  return command
    ? `Start yours, or run this and log in again: sudo ${command} && sudo systemctl enable --now docker && sudo usermod -aG docker $USER`
    : "Install and start Docker Engine 20.10 or later.";
}

function usesApt({ family }: Host): boolean {
  return family.includes("debian") || family.includes("ubuntu");
}

export async function installPackages(names: readonly string[], env: Environment, signal?: AbortSignal): Promise<void> {
  const apt = findProgram(["apt-get"], env.PATH) ?? "apt-get";
  const patient = ["-o", "DPkg::Lock::Timeout=120"];

  // We want the programs, not their system services: Docker's would change the host's firewall.
  const quiet = { ...env, DEBIAN_FRONTEND: "noninteractive", SYSTEMD_OFFLINE: "1" };

  // One broken source fails the update without keeping these packages from being installed.
  await runTool(apt, ["update", ...patient], quiet, signal).catch(() => signal?.throwIfAborted());

  // Not interruptible, since that would leave the package database half changed.
  await runTool(apt, ["install", "--yes", "--reinstall", "--no-install-recommends", ...patient, ...names], quiet);
}
