import { type Command, Option } from "commander";
import { z } from "zod";
import { declaredIn, option } from "../commands/option.js";
import { EXEC_OPTIONS, RUN_OPTIONS } from "../commands/options.js";

/** What commander collected, by the library's names. The library checks each value, so that both give the same messages. */
export type Flags = Record<string, unknown>;

/** The flags that are not an option's name in kebab case. */
const RENAMED = new Map(
  [RUN_OPTIONS, EXEC_OPTIONS]
    .flatMap(declaredIn)
    .flatMap(({ name, flag }): [string, string][] => (flag ? [[name, flag]] : [])),
);

export function flagFor(name: string): string {
  return RENAMED.get(name) ?? `--${name.replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

/** Gives a command a flag for each option that is declared with one. */
export function addFlags(command: Command, shape: z.ZodRawShape): Command {
  for (const { name, value = "", help, isRepeatable, isHidden = false } of declaredIn(shape)) {
    const flag = new Option(`${flagFor(name)} ${value}`.trim(), isRepeatable ? `${help} (repeatable)` : help).hideHelp(
      isHidden,
    );

    flag.attributeName = () => name;
    command.addOption(isRepeatable ? flag.argParser((given, earlier?: string[]) => [...(earlier ?? []), given]) : flag);
  }

  return command;
}

/** A flag that only the command line has. */
export function ownFlag(help: string, value?: string): z.ZodType {
  return option(z.unknown(), { help, value });
}
