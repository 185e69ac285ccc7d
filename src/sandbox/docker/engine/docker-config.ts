// The docker command's own config.json.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { codeOf } from "../../../errors.js";
import type { Environment } from "../../../host/environment.js";
import { jsonIn } from "../../../input/text.js";

const text = z.string().optional();

const Config = z.object({
  auths: z
    .record(z.string(), z.object({ auth: text, identitytoken: text }))
    .optional()
    .catch(undefined),
  credsStore: text.catch(undefined),
  credHelpers: z.record(z.string(), z.string()).optional().catch(undefined),
  proxies: z
    .record(z.string(), z.object({ httpProxy: text, httpsProxy: text, noProxy: text }))
    .optional()
    .catch(undefined),
});

export function homeIn(env: Environment, platform = process.platform): string {
  return (platform === "win32" ? env.USERPROFILE : env.HOME) || homedir();
}

export function dockerFolder(env: Environment, platform = process.platform): string {
  return env.DOCKER_CONFIG || join(homeIn(env, platform), ".docker");
}

/** Its logins and proxies. Like the docker command, we go on without a file that is damaged, and say so. */
export function dockerConfig(env: Environment, notify: (message: string) => void = () => {}): z.infer<typeof Config> {
  const path = join(dockerFolder(env), "config.json");

  try {
    return Config.parse(jsonIn(readFileSync(path, "utf8").trim() || "{}"));
  } catch (error) {
    if (codeOf(error) !== "ENOENT") notify(`${path} cannot be read as JSON, so its logins and proxies are not used.`);
    return {};
  }
}
