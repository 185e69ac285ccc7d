import { isUtf8 } from "node:buffer";
import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { imageDimensionsFromData } from "image-dimensions";
import { z } from "zod";
import type { Session } from "../commands/session.js";
import { TillgreenError } from "../errors.js";
import { MIB, showSize } from "../input/quantity.js";
import { type Language, LANGUAGES } from "../languages/languages.js";
import type { CommandResult } from "../session/command.js";
import { SessionEnded } from "../session/session.js";
import { answering, shortened, textOf } from "./answers.js";

/** Models take no larger image, and clients no larger message. */
const LARGEST_CONTENT = 3.5 * MIB;

const LONGEST_STREAM = 20_000;
const LONGEST_FILE = 60_000;

const LONGEST_SIDE = 8000;

type Content = CallToolResult["content"];

/** The agent's one session, which is opened when it is first needed, and again if it has ended. */
export class AgentSession {
  private current: Promise<Session> | undefined;

  constructor(private readonly open: () => Promise<Session>) {}

  /** A call that finds the session gone is not made again, since it counted on what was there. */
  async use<Value>(work: (session: Session) => Promise<Value>): Promise<Value> {
    const opening = (this.current ??= this.open());

    try {
      return await work(
        await opening.catch((error: unknown) => {
          if (this.current === opening) this.current = undefined;
          throw error;
        }),
      );
    } catch (error) {
      if (!(error instanceof SessionEnded)) throw error;
      if (this.current === opening) this.current = undefined;

      throw new TillgreenError(
        `The sandbox has ended, with its files and variables: ${error.why}. The next call gets an empty one.`,
      );
    }
  }

  async close(): Promise<void> {
    await this.current?.then(
      (session) => session.close(),
      () => {},
    );
  }
}

export function addSandboxTools(
  server: McpServer,
  session: AgentSession,
  about: { language: Language; packages: readonly string[]; timeout: number },
): void {
  const { language: own, packages, timeout } = about;
  const path = z.string().describe("Within the sandbox's folder, /work. It is no path of the user's machine");
  const notebook =
    "Python works as in a notebook: variables last, and the last expression's value and matplotlib's figures come back. ";

  server.registerTool(
    "run_code",
    {
      description:
        `Runs code in a sandbox whose files last between calls. ${own === "python" ? notebook : ""}` +
        "It has no network, so nothing can be installed, and none of the user's files: put data there with write_file. " +
        `It has ${[LANGUAGES[own].environment, ...packages].join(", ")}. A call may take ${timeout} s.`,
      inputSchema: z.object({
        code: z.string(),
        language: z
          .enum([...new Set([own, "bash" as const])])
          .optional()
          .describe(`The default is ${own}`),
      }),
    },
    answering(async ({ code, language }, signal) =>
      shown(await session.use((open) => open.exec(code, { language, signal }))),
    ),
  );

  server.registerTool(
    "read_file",
    {
      description: "Returns a file of the sandbox: as text, or as an image.",
      inputSchema: z.object({ path }),
      annotations: { readOnlyHint: true },
    },
    answering(async (given) => ({
      content: contentOf(given.path, await session.use((open) => open.readFile(given.path))),
    })),
  );

  server.registerTool(
    "write_file",
    {
      description: "Writes a file in the sandbox, and the folders that it is in.",
      inputSchema: z.object({
        path,
        content: z.string(),
        encoding: z.enum(["utf8", "utf-8", "base64"]).optional().describe("Of content. The default is utf8"),
      }),
    },
    answering(async ({ content, encoding, ...given }) => {
      if (encoding === "base64" && !z.base64().safeParse(content.replace(/\s/g, "")).success)
        throw new TillgreenError("content is not base64.");

      const bytes = Buffer.from(content, encoding);
      await session.use((open) => open.writeFile(given.path, bytes));

      return { content: [textOf(`Wrote ${bytes.length} bytes.`)] };
    }),
  );
}

function shown({ stdout, stderr, value, images, exit_code }: CommandResult): CallToolResult {
  let room = LARGEST_CONTENT;
  const kept = images.filter(
    ({ base64 }) => imageTypeOf(Buffer.from(base64, "base64")) && (room -= 0.75 * base64.length) >= 0,
  );

  const parts = [
    shortened(stdout, LONGEST_STREAM).trimEnd(),
    value,
    stderr && `stderr:\n${shortened(stderr, LONGEST_STREAM).trimEnd()}`,
    exit_code !== 0 && `Exit code ${exit_code}.`,
    kept.length < images.length &&
      `${images.length - kept.length} of the images were too large to send. Draw them smaller.`,
  ];
  const text = parts.filter(Boolean).join("\n") || (images.length > 0 ? "" : "(no output)");

  return {
    content: [
      ...(text ? [textOf(text)] : []),
      ...kept.map(({ base64, mime_type }) => ({ type: "image", data: base64, mimeType: mime_type }) as const),
    ],
    isError: exit_code !== 0,
  };
}

/** Undefined for all but an image that a model takes. A request with any other would be refused whole. */
function imageTypeOf(bytes: Buffer): string | undefined {
  const { width = 0, height = 0, type = "" } = imageDimensionsFromData(new Uint8Array(bytes.subarray(0, MIB))) ?? {};
  const fits = [width, height].every((side) => side > 0 && side <= LONGEST_SIDE);

  return fits && ["png", "jpeg", "gif", "webp"].includes(type) ? `image/${type}` : undefined;
}

function contentOf(path: string, bytes: Buffer): Content {
  const mimeType = imageTypeOf(bytes);
  if (!mimeType && isUtf8(bytes) && !bytes.includes(0)) return [textOf(shortened(bytes.toString(), LONGEST_FILE))];

  if (bytes.length > LARGEST_CONTENT)
    throw new TillgreenError(
      `It is ${showSize(bytes.length)} and not text, and at most ${showSize(LARGEST_CONTENT)} can be sent.`,
    );

  const data = bytes.toString("base64");

  return mimeType
    ? [{ type: "image", data, mimeType }]
    : [
        {
          type: "resource",
          resource: { uri: `sandbox:///${encodeURIComponent(path)}`, mimeType: "application/octet-stream", blob: data },
        },
      ];
}
