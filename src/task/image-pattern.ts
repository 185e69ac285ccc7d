import { TillgreenError } from "../errors.js";
import { isPlainObject } from "../input/value.js";
import { imageName } from "../sandbox/image-spec.js";
import { metadataOf } from "./metadata.js";
import type { TaskTable } from "./task-table.js";
import type { Task } from "./task.js";

/** Gives each task whose repository is in its image the image that a pattern names. */
export function useImagePattern<Item extends Task>(tasks: TaskTable<Item>, pattern: string): void {
  const isInImage = ({ repository }: Task): boolean => repository?.workdir !== undefined;
  if (!tasks.find(isInImage)) throw refusal("no task has its repository in an image. Leave it out");

  tasks.change((task) => (isInImage(task) ? { ...task, image: filled(pattern, task) } : task));
}

function filled(pattern: string, task: Task): string {
  const metadata = metadataOf(task);
  const values: Record<string, unknown> = {
    ...(isPlainObject(metadata) && metadata),
    id: task.id,
    instance_id: task.id,
  };

  const name = pattern.replace(/\{(\w*)\}/g, (_, key: string) => {
    const value = values[key];
    if (typeof value === "string" || typeof value === "number") return String(value).toLowerCase();

    throw refusal(`${JSON.stringify(task.id)} has no {${key}}. It has ${Object.keys(values).join(", ")}`);
  });

  if (!imageName.safeParse(name).success) throw refusal(`${JSON.stringify(name)} is not the name of an image`);
  return name;
}

function refusal(problem: string): TillgreenError {
  return new TillgreenError((name) => `${name("imagePattern")}: ${problem}.`);
}
