// The docker command's own config.json.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { z } from "zod";
import { jsonIn } from "../task/text.js";
import type { Environment } from "./host.js";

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

/** Its logins and proxies. Without a file that can be read there are none. */
export function dockerConfig(env: Environment): z.infer<typeof Config> {
  try {
    return Config.parse(jsonIn(readFileSync(join(dockerFolder(env), "config.json"), "utf8").trim()));
  } catch {
    return {};
  }
}
