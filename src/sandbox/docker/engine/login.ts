// What `docker login` has stored for an image's registry. The engine has none of it, and must be given it with a pull.

import { execFile } from "node:child_process";
import { z } from "zod";
import type { Environment } from "../../../host/environment.js";
import { jsonIn } from "../../../input/text.js";
import { dockerConfig } from "./docker-config.js";

const HUB = "docker.io";

/** Docker Hub's login is stored under this name. */
const HUB_SERVER = "https://index.docker.io/v1/";

/** Long enough to unlock a keychain. */
const HELPER_TIMEOUT_MS = 60_000;

const Stored = z.object({ Username: z.string(), Secret: z.string() });

export type Login = { serveraddress: string } & ({ username: string; password: string } | { identitytoken: string });

export function registryOf(image: string): string {
  const [first = "", second] = image.split("/");

  return second !== undefined && /[.:]|^localhost$/.test(first) ? hostOf(first) : HUB;
}

export async function loginFor(
  image: string,
  env: Environment,
  notify?: (message: string) => void,
): Promise<Login | undefined> {
  const { auths = {}, credHelpers = {}, credsStore } = dockerConfig(env, notify);
  const registry = registryOf(image);
  const isItsOwn = ([server]: [string, unknown]): boolean => hostOf(server) === registry;

  const [serveraddress = registry === HUB ? HUB_SERVER : registry, { auth, identitytoken } = {}] =
    Object.entries(auths).find(isItsOwn) ?? [];
  const helper = Object.entries(credHelpers).find(isItsOwn)?.[1] ?? credsStore;
  const stored = helper ? await askHelper(helper, serveraddress, env) : undefined;

  if (stored?.Username === "<token>") return { serveraddress, identitytoken: stored.Secret };
  if (stored?.Secret) return { serveraddress, username: stored.Username, password: stored.Secret };
  if (identitytoken) return { serveraddress, identitytoken };

  const [username = "", ...password] = Buffer.from(auth ?? "", "base64")
    .toString()
    .split(":");
  return auth ? { serveraddress, username, password: password.join(":") } : undefined;
}

/** A helper that has no login, or is no longer installed, leaves the pull anonymous. */
function askHelper(name: string, server: string, env: Environment): Promise<z.infer<typeof Stored> | undefined> {
  return new Promise((resolve) => {
    const helper = execFile(
      `docker-credential-${name}`,
      ["get"],
      { env, timeout: HELPER_TIMEOUT_MS },
      (_error, stdout) => resolve(Stored.safeParse(jsonIn(stdout)).data),
    );

    helper.stdin?.on("error", () => {}).end(server);
  });
}

function hostOf(server: string): string {
  const host = server.replace(/^https?:\/\/|\/.*/g, "").toLowerCase();

  return /^(index|registry-1)\.docker\.io$/.test(host) ? HUB : host;
}
