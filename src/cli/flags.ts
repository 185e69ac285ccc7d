import { type Command, Option } from "commander";
import { z } from "zod";
import { flagFor } from "../commands/options/flag-names.js";
import { declaredIn, option } from "../commands/options/option.js";

/** What commander collected, by the library's names. The library checks each value, so that both give the same messages. */
export type Flags = Record<string, unknown>;

/** Gives a command a flag for each option that is declared with one. */
export function addFlags(command: Command, shape: z.ZodRawShape): Command {
  for (const { name, value = "", help, isRepeatable } of declaredIn(shape)) {
    const flag = new Option(`${flagFor(name)} ${value}`.trim(), isRepeatable ? `${help} (repeatable)` : help);

    flag.attributeName = () => name;
    command.addOption(isRepeatable ? flag.argParser((given, earlier?: string[]) => [...(earlier ?? []), given]) : flag);
  }

  return command;
}

/** A flag that only the command line has. */
export function ownFlag(help: string, value?: string): z.ZodType {
  return option(z.unknown(), { help, value });
}
