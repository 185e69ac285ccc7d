import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Request {
  path: string | undefined;
  headers: IncomingHttpHeaders;
  body: any;
  role: "researcher" | "generator" | "critic" | "judge";
  prompt: string;
  at: number;
}

export type Reply = (response: ServerResponse) => void;

/** A list of replies, or a function that picks one for each request. */
export type Script = Reply[] | ((request: Request) => Reply);

/** `read` finds a request's prompt, and the text that says what shape its reply must have. */
export async function loopbackServer(
  script: Script,
  read: (body: any) => { shape: string; prompt: string },
  pages: Record<string, Reply> = {},
) {
  const requests: Request[] = [];
  const noMore = respondWith(404, { type: "error", error: { message: "the script has no more replies" } });

  const server = createServer((incoming, response) => {
    const fixed = incoming.method === "GET" && pages[incoming.url ?? ""];
    if (fixed) return fixed(response);

    void json(incoming).then(
      (body: any) => {
        const { shape, prompt } = read(body);
        const { url: path, headers } = incoming;
        const request = { path, headers, body, role: roleOf(shape), prompt, at: Date.now() };

        const reply = Array.isArray(script) ? script[requests.length] : script(request);
        requests.push(request);
        (reply ?? noMore)(response);
      },
      () => response.destroy(),
    );
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  return { requests, url: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}

function roleOf(shape: string): Request["role"] {
  if (shape === "") return "researcher";
  if (shape.includes("is_acceptable")) return "judge";

  return shape.includes("root_cause") ? "critic" : "generator";
}

export function respondWith(status: number, body: unknown, headers = {}): Reply {
  return (response) =>
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
}

export function streaming(body: string, ending: "end" | "drop" | "hang" = "end"): Reply {
  return (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });

    if (ending === "end") response.end(body);
    else response.write(body, () => ending === "drop" && response.destroy());
  };
}
