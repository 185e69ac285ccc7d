import { z } from "zod";
import { RUN_CODE } from "../../draft/assignment.js";
import { messageOf } from "../../errors.js";
import { fields, taking, words } from "../../input/fields.js";
import { quantity } from "../../input/quantity.js";
import { DEFAULT_PROVIDER, type ModelChoice, type Price } from "../../loop/settings.js";
import { definitionOf } from "../../loop/tools.js";
import type { Tool } from "../../model/functions.js";
import { PROVIDERS } from "../../model/providers/providers.js";

export type NamedModel = Pick<ModelChoice, "provider" | "name">;

const MODEL_ADVICE = `must be PROVIDER/NAME with ${new Intl.ListFormat("en-GB", { type: "disjunction" }).format(PROVIDERS.keys())}, such as ollama/qwen3:8b. A bare name is Anthropic's`;
const PRICE_ADVICE = "must be MODEL=INPUT,OUTPUT in dollars a million tokens, such as openai/my-model=0.5,1.5";

/** What Anthropic charges for writing to its cache, as a multiple of the input's price. */
const CACHE_WRITE_FACTOR = 1.25;

/** Only the first slash ends the provider, since a server's own names may have more. */
function modelNamed(text: string): NamedModel | undefined {
  const [, provider = DEFAULT_PROVIDER, name] = /^(?:([^/]*)\/)?(\S+)$/.exec(text.trim()) ?? [];
  const known = provider.toLowerCase();

  return PROVIDERS.has(known) && name && !name.endsWith("/") ? { provider: known, name } : undefined;
}

export const modelName = z.string().transform((text, context): NamedModel => {
  const model = modelNamed(text);
  if (!model) context.addIssue({ code: "custom", message: MODEL_ADVICE });

  return model ?? z.NEVER;
});

const dollars = quantity("a number of dollars from 0 to a million", (amount) => amount >= 0 && amount <= 1e6);

const writtenPrice = fields({
  input: dollars,
  output: dollars,
  cache_read: dollars.optional(),
  cache_write: dollars.optional(),
  search: dollars.optional(),
}).transform((price): Price => ({
  ...price,
  cache_read: price.cache_read ?? price.input,
  cache_write: price.cache_write ?? price.input * CACHE_WRITE_FACTOR,
}));

/** "openai/m=0.5,1.5,cache_read=0.1" */
const priceFlag = z.string().transform((text, context): [string, unknown] => {
  const [, model, input, output, rest = ""] = /^([^=]+)=([^,=]+),([^,=]+)((?:,[^,=]+=[^,=]+)*)$/.exec(text) ?? [];
  if (model === undefined) context.addIssue({ code: "custom", message: PRICE_ADVICE });

  const others = Array.from(rest.matchAll(/,\s*([^=]+)=([^,]+)/g), ([, kind, amount]) => [kind, amount]);
  return [model ?? "", { input, output, ...Object.fromEntries(others) }];
});

/** As flags, or as an object of prices by model. */
export const prices = taking<Readonly<Record<string, Price>> | readonly string[]>({ type: "object" })
  .transform((given): unknown[] =>
    typeof given === "object" && given && !Array.isArray(given) ? Object.entries(given) : [given].flat(),
  )
  .transform((items, context) =>
    items.flatMap((item) => {
      const pair = z.tuple([modelName, writtenPrice], PRICE_ADVICE);
      const { data, error } = (typeof item === "string" ? priceFlag.pipe(pair) : pair).safeParse(item);

      for (const { path, message } of error?.issues.slice(0, 1) ?? []) {
        context.addIssue({ code: "custom", message: [...path.slice(1), message].join(" ") });
      }

      return data ? [{ model: data[0], price: data[1] }] : [];
    }),
  );

const toolShape = z.object(
  {
    name: z
      .string()
      .regex(/^[\w-]{1,64}$/, "a tool's name must be 1 to 64 letters, digits, _ or -")
      .refine(
        (name) => name !== RUN_CODE,
        `${RUN_CODE} is built in. Ask for it with the task's "tools", or choose another name`,
      ),
    description: z.string("a tool needs a description").pipe(words),
    schema: z.instanceof(z.ZodType, { error: "a tool's schema must be made with zod 4" }),
    run: z.custom((value) => typeof value === "function", "a tool needs a function called run"),
  },
  `must be made with tool(). For ${RUN_CODE}, write "tools" in the task`,
);

/** The tools stay the objects that they were, since `run` may be a method. */
export const tools = taking<readonly Tool[]>().pipe(
  z
    .array(
      z.custom<Tool>().superRefine((given, context) => {
        const { data, error } = toolShape.safeParse(given);
        const message = data ? problemWithSchema(data) : error.issues[0]?.message;

        if (message !== undefined) context.addIssue({ code: "custom", message });
      }),
    )
    .refine((all) => new Set(all.map((given) => given?.name)).size === all.length, "two tools have the same name"),
);

function problemWithSchema({ name, description, schema }: z.infer<typeof toolShape>): string | undefined {
  try {
    const { input_schema } = definitionOf(name, description, schema);
    return input_schema.type === "object" ? undefined : `the schema of ${name} must be a z.object()`;
  } catch (error) {
    return `the schema of ${name} cannot be shown to a model: ${messageOf(error)}`;
  }
}
