import picomatch from "picomatch";
import { z } from "zod";
import { COMPILER_LIMITS } from "../check/compile.js";
import { showSize } from "../input/quantity.js";
import { isCompiled } from "../languages/languages.js";
import { Provider, servedModels, type Settings } from "../loop/settings.js";
import type { ImageSpec } from "../sandbox/image-spec.js";
import { Limits } from "../sandbox/limits.js";
import { specOf } from "../task/image-spec.js";
import { needsSandbox, runsScratchCode, suitesOf, type Task } from "../task/task.js";

/** What an operator lets a check worker do. */
const CheckPolicy = z.object({
  ceilings: Limits,
  images: z.array(z.string()),
  packages: z.boolean(),
  runtime: z.string().optional(),
});
type CheckPolicy = z.infer<typeof CheckPolicy>;

/** What a worker offers, by role. */
export const Offer = z.object({
  check: CheckPolicy.extend({ concurrency: z.number() }).optional(),
  model: z.object({ concurrency: z.number(), providers: z.array(z.string()) }).optional(),
});
export type Offer = z.infer<typeof Offer>;

export interface SandboxDemand {
  role: "check";
  spec: ImageSpec;
  limits?: Limits;

  /** A compiler runs first, under limits of its own. */
  isCompiled?: boolean;
  runtime?: string;
}

export type Demand = SandboxDemand | { role: "model"; provider: Provider };

const VARIABLES: Record<Provider, string> = {
  anthropic: "ANTHROPIC_API_KEY",
  openai: "OPENAI_API_KEY or OPENAI_BASE_URL",
  ollama: "OLLAMA_HOST",
};

/** The providers that an environment gives a way to. */
export function providersIn(env: Readonly<Record<string, string | undefined>>): Provider[] {
  return Provider.options.filter((provider) => VARIABLES[provider].split(" or ").some((name) => env[name]?.trim()));
}

export function demandOf(task: Task, runtime: string | undefined): SandboxDemand {
  const runsPrograms = runsScratchCode(task) || suitesOf(task).some(({ kind }) => kind === "stdio");

  return {
    role: "check",
    spec: specOf(task),
    limits: task.limits,
    isCompiled: runsPrograms && isCompiled(task.language),
    runtime,
  };
}

/** All that a run's steps may ask of workers, once each. */
export function demandsOf(settings: Settings, tasks: Iterable<Task>): Demand[] {
  const demands = [
    ...servedModels(settings).map(({ provider }): Demand => ({ role: "model", provider })),
    ...[...tasks].filter(needsSandbox).map((task) => demandOf(task, settings.runtime)),
  ];

  return [...new Map(demands.map((demand) => [JSON.stringify(demand), demand])).values()];
}

/** Why a worker will not meet a demand, and what its operator could do. Lowering a limit instead would change verdicts. */
export function refusalBy({ check, model }: Offer, demand: Demand): string | undefined {
  if (demand.role === "model") {
    return model?.providers.includes(demand.provider)
      ? undefined
      : `No model worker can ask ${demand.provider}. Start one with ${VARIABLES[demand.provider]} set.`;
  }

  const excess = check ? excessOver(check, demand) : ["a sandbox", "--role check"];
  return excess && `No check worker allows ${excess[0]}. Ask for less, or start one with ${excess[1]}.`;
}

function excessOver(
  policy: CheckPolicy,
  { spec, limits, isCompiled: compiles, runtime }: SandboxDemand,
): [what: string, flag: string] | undefined {
  const { image, packages } = spec;

  if (image !== undefined && !policy.images.some((glob) => picomatch.isMatch(image, glob, { nonegate: true }))) {
    return [`the image ${image}`, "--allow-image"];
  }
  if (packages.length > 0 && !policy.packages) return ["packages to be installed", "--allow-packages"];
  if (runtime !== undefined && runtime !== policy.runtime) return [`the runtime ${runtime}`, "that --runtime"];

  return (
    (limits && limitOver(policy, limits, "the limit")) ??
    (compiles ? limitOver(policy, COMPILER_LIMITS, "a compiler's") : undefined)
  );
}

function limitOver(policy: CheckPolicy, limits: Limits, whose: string): [what: string, flag: string] | undefined {
  const over = Limits.keyof().options.find((name) => limits[name] > policy.ceilings[name]);
  if (!over) return undefined;

  const show = (amount: number): string =>
    over === "memory" || over === "output" ? showSize(amount) : `${amount}${over === "timeout" ? " s" : ""}`;

  return [`${whose} ${over}: ${show(limits[over])}, only ${show(policy.ceilings[over])}`, `a higher --max-${over}`];
}
