import { z } from "zod";
import { TillgreenError } from "../errors.js";
import { GIB } from "../input/quantity.js";
import { Language, specOfProgram } from "../languages/languages.js";
import { type ImageSpec, problemWithPackages } from "../sandbox/image-spec.js";
import { DEFAULT_LIMITS, type LimitOverrides, Limits, withLimits } from "../sandbox/limits.js";

/** An agent's work takes longer and more room than one check, and starts more processes. */
const USUAL_LIMITS: Limits = { ...DEFAULT_LIMITS, timeout: 60, memory: GIB, pids: 256 };

const USUAL_IDLE_SECONDS = 600;
export const USUAL_LIFETIME = 3600;

/** What a session is opened with. Times are in seconds. */
export const SessionSettings = z.object({
  language: Language,
  image: z.string().optional(),
  packages: z.array(z.string()),
  limits: Limits,
  idle_timeout: z.number().positive(),
  /** Without one, it lives as long as its host allows. */
  lifetime: z.number().positive().optional(),
});
export type SessionSettings = z.infer<typeof SessionSettings>;

interface Asked extends LimitOverrides {
  language?: Language;
  image?: string;
  packages?: string[];
  idleTimeout?: number;
  lifetime?: number;
}

/** It throws if the options do not suit each other. */
export function sessionSettings(asked: Asked): SessionSettings {
  const { language = "python", image, packages = [], idleTimeout = USUAL_IDLE_SECONDS, lifetime } = asked;
  const settings = {
    language,
    image,
    packages,
    limits: withLimits(USUAL_LIMITS, asked),
    idle_timeout: idleTimeout,
    lifetime,
  };

  const problem = problemWithPackages(specOfSession(settings));
  if (problem) throw new TillgreenError((name) => `${name("packages")}: ${problem}.`);

  return settings;
}

export function specOfSession({ language, image, packages }: SessionSettings): ImageSpec {
  return specOfProgram(language, image, packages);
}
