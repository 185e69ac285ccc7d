import type { Context } from "hono";
import { z } from "zod";
import { VERSION } from "../version.js";
import { ErrorReply } from "./refusal.js";

export interface Handler {
  method: "get" | "post" | "put" | "delete";
  path: string;
  /** Its JSON, or any bytes. */
  body?: z.ZodType | "bytes";
  /** It needs no token. */
  isOpen?: boolean;
  needsRedis?: boolean;
  /** It is asked again and again, so only its failures are logged. */
  isRoutine?: boolean;
  /**
   * verl can send a token only in its URL, and takes any error but 504 for a failed test. So this route also takes basic
   * authentication, is not bound by --max-waiting, and answers 504 where another says to try again.
   */
  isForVerl?: boolean;

  /** `sent` is the body, if the route has one, and `arrived` is when the request began, as from Date.now. */
  handle: (context: Context, signal: AbortSignal, sent: Buffer, arrived: number) => Promise<Response>;
}

/** One entry both serves a route of the API and describes it. */
export interface Route extends Handler {
  name: string;
  summary: string;
  query?: z.ZodObject;
  headers?: Record<string, string>;
  /** By status: what it means, and its JSON or its media type. */
  replies: Record<number, [description: string, content?: z.ZodType | string]>;
}

export function openApiOf(routes: readonly Route[]): object {
  const paths: Record<string, Record<string, object>> = {};

  for (const route of routes)
    (paths[route.path.replace(/:(\w+)(\{.*\})?/g, "{$1}")] ??= {})[route.method] = operationOf(route);

  return {
    openapi: "3.1.0",
    info: { title: "tillgreen", version: VERSION },
    paths,
    security: [{ token: [] }],
    components: {
      schemas: { Error: schemaOf(ErrorReply, "output") },
      securitySchemes: {
        token: { type: "http", scheme: "bearer", description: "TILLGREEN_TOKEN, if the server has one" },
      },
    },
  };
}

function operationOf({ name, path, summary, body, query, headers = {}, replies, isOpen }: Route): object {
  const text = { type: "string" };
  const json = (schema: object): object => ({ "application/json": { schema } });

  const parameters = [
    ...Array.from(path.matchAll(/:(\w+)/g), ([, key]) => ({ name: key, in: "path", required: true, schema: text })),
    ...Object.entries(query?.shape ?? {}).map(([key, type]) => ({
      name: key,
      in: "query",
      schema: schemaOf(type, "output"),
    })),
    ...Object.entries(headers).map(([key, description]) => ({ name: key, in: "header", description, schema: text })),
  ];

  const responses = Object.entries(replies).map(([status, [description, content]]) => [
    status,
    {
      description,
      content:
        typeof content === "string" ? { [content]: { schema: text } } : content && json(schemaOf(content, "output")),
    },
  ]);

  return {
    operationId: name,
    summary,
    parameters,
    security: isOpen ? [] : undefined,
    requestBody:
      body === "bytes"
        ? { content: { "application/octet-stream": {} } }
        : body && { required: !body.safeParse({}).success, content: json(schemaOf(body, "input")) },
    responses: {
      ...Object.fromEntries(responses),
      default: { description: "What is wrong, and what to do", content: json({ $ref: "#/components/schemas/Error" }) },
    },
  };
}

/** A reply may gain fields in a later version. */
function schemaOf(type: z.ZodType, io: "input" | "output"): object {
  const { $schema: _dialect, ...schema } = z.toJSONSchema(type, {
    io,
    override: ({ jsonSchema }) => {
      if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });

  return schema;
}
