import picomatch from "picomatch";
import { z } from "zod";
import { COMPILER_LIMITS } from "../check/compile.js";
import { helperSpecsOf, needsSandbox, specOf } from "../check/containers.js";
import { needsToolchain, suitesOf } from "../check/suites.js";
import { runsScratchCode } from "../draft/assignment.js";
import { showSize } from "../input/quantity.js";
import { isCompiled } from "../languages/languages.js";
import { Containers, servedModels, type Settings } from "../loop/settings.js";
import { PROVIDERS } from "../model/providers/providers.js";
import type { ImageSpec } from "../sandbox/image-spec.js";
import { Limits } from "../sandbox/limits.js";
import { type SessionSettings, specOfSession } from "../session/settings.js";
import type { Task } from "../task/task.js";

/** How many sessions a worker holds at once, and for how many seconds each. */
const SessionPolicy = z.object({ most: z.number(), lifetime: z.number() });
export type SessionPolicy = z.infer<typeof SessionPolicy>;

/** What an operator lets a check worker do. */
const CheckPolicy = z.object({
  ceilings: Limits,
  images: z.array(z.string()),
  packages: z.boolean(),
  runtime: z.string().optional(),
  /** With "fresh" it reuses no container, whatever is asked. */
  containers: Containers.optional(),
  sessions: SessionPolicy.optional(),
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
  /** Images of ours for the task's own programs. */
  helperSpecs?: ImageSpec[];
  limits?: Limits;

  /** A compiler or a checker runs too, under limits of its own. */
  isCompiled?: boolean;
  runtime?: string;
}

export type Demand = SandboxDemand | { role: "model"; provider: string };

export function demandOf(task: Task, runtime: string | undefined): SandboxDemand {
  const runsPrograms = runsScratchCode(task) || suitesOf(task).some(needsToolchain);
  const helperSpecs = helperSpecsOf(task);

  return {
    role: "check",
    spec: specOf(task),
    limits: task.limits,
    helperSpecs,
    isCompiled: (runsPrograms && isCompiled(task.language)) || helperSpecs.length > 0,
    runtime,
  };
}

export function demandOfSession(settings: SessionSettings): SandboxDemand {
  return {
    role: "check",
    spec: specOfSession(settings),
    limits: settings.limits,
    isCompiled: isCompiled(settings.language),
  };
}

/** All that a run's steps may ask of workers, once each, with the first task that asks it. */
export function demandsOf(settings: Settings, tasks: Iterable<Task>): { demand: Demand; id?: string }[] {
  const demands = new Map<string, { demand: Demand; id?: string }>();
  const add = (demand: Demand, id?: string): unknown =>
    demands.has(JSON.stringify(demand)) || demands.set(JSON.stringify(demand), { demand, id });

  for (const { provider } of servedModels(settings)) add({ role: "model", provider });
  for (const task of settings.generate_only ? [] : tasks)
    if (needsSandbox(task)) add(demandOf(task, settings.runtime), task.id);

  return [...demands.values()];
}

/** Why a worker will not meet a demand, and what its operator could do. Lowering a limit instead would change verdicts. */
export function refusalBy({ check, model }: Offer, demand: Demand): string | undefined {
  if (demand.role === "model") {
    return model?.providers.includes(demand.provider)
      ? undefined
      : `No model worker can ask ${demand.provider}. Start one with ${PROVIDERS.get(demand.provider)?.variables.join(" or ") ?? "a later version"} set.`;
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
  if (!policy.packages && spec.project && spec.project.steps.length + spec.project.debian_packages.length > 0)
    return ["a repository's dependencies to be installed", "--allow-packages"];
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
