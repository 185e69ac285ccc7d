import { program } from "../../src/cli/program.js";
import * as library from "../../src/index.js";

/** Each export of the library, and each command with each of its flags. */
export function namesOffered(): string[] {
  const { commands } = program({ signal: new AbortController().signal } as any);

  return [
    ...Object.keys(library).map((name) => `export ${name}`),
    ...commands.flatMap((command) =>
      ["", ...command.options.map(({ long }) => ` ${long}`)].map((flag) => `tillgreen ${command.name()}${flag}`),
    ),
  ];
}

/** Each route of an OpenAPI document, with each of its parameters and each field of its request and its replies. */
export function routesIn(openApi: any): string[] {
  const fieldsOf = (schema: any): string[] =>
    schema?.$ref
      ? fieldsOf(openApi.components.schemas[schema.$ref.split("/").at(-1)])
      : Object.keys(schema?.properties ?? {});
  const fieldsIn = (body: any) => fieldsOf(body?.content?.["application/json"]?.schema);

  return Object.entries<any>(openApi.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).flatMap(([method, { parameters = [], requestBody, responses }]) =>
      [
        "",
        ...[...parameters.map(({ name }: any) => name), ...fieldsIn(requestBody)].map((name) => ` takes ${name}`),
        ...fieldsIn(responses[200]).map((name) => ` gives ${name}`),
      ].map((rest) => `${method.toUpperCase()} ${path}${rest}`),
    ),
  );
}
