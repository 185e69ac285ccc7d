import { z } from "zod";
import type { ModelRequest } from "./model.js";

type Schema = z.core.JSONSchema.JSONSchema;

export function jsonSchemaOf(schema: z.ZodObject): Schema {
  const { $schema: _dialect, ...json } = z.toJSONSchema(schema);

  return json;
}

/** The prompt, and then the shape that the reply must have. Most servers only enforce a schema, and never show it. */
export function promptWithShape({ prompt, schema }: ModelRequest, hasTools: boolean): string {
  if (!schema) return prompt;

  const demand = `${hasTools ? "When you have finished with the tools, reply" : "Reply"} with one JSON object:`;
  return `${prompt}\n\n${demand}\n${sketchOf(jsonSchemaOf(schema))}`;
}

/** A schema as the outline of a reply. Shown the schema itself, a small model tends to reply with a schema. */
function sketchOf(schema: Schema["items"]): string {
  if (typeof schema !== "object" || Array.isArray(schema)) return "";

  const { type, description, properties, items } = schema;

  if (properties) {
    return `{${Object.entries(properties)
      .map(([name, field]) => `"${name}": ${sketchOf(field)}`)
      .join(", ")}}`;
  }

  // Shown a string without its quotation marks, a small model starts one without them.
  if (type === "string") return `"<${description ?? "text"}>"`;

  const sketch = items ? `[${sketchOf(items)}, ...]` : `<${String(type)}>`;
  return description ? `${sketch} (${description})` : sketch;
}
