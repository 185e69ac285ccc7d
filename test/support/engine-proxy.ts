import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer, request } from "node:http";
import { connect, type Socket } from "node:net";
import { dirname, join } from "node:path";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { engineSocket } from "./docker.js";
import { folderWith } from "./files.js";
import type { Reply } from "./loopback.js";

interface Options {
  path?: string;
  /** Changes the settings of each new container. */
  amend?: (settings: any) => void;
  /** Given in the engine's place, by path. */
  answers?: Record<string, Reply>;
}

/** The real engine, on a socket of our own. */
export async function engineProxy({ path = join(folderWith(), "docker.sock"), amend, answers = {} }: Options = {}) {
  const [urls, sockets] = [[] as string[], new Set<Socket>()];

  const server = createServer((incoming, outgoing) => {
    const { method, url = "" } = incoming;
    urls.push(url);

    void buffer(incoming).then((body) => {
      const own = answers[url.replace(/\?.*/, "")];
      if (own) return own(outgoing);

      if (amend && url.includes("/containers/create")) {
        const settings = JSON.parse(body.toString());
        amend(settings);
        body = Buffer.from(JSON.stringify(settings));
      }

      const headers = { "content-type": incoming.headers["content-type"] ?? "text/plain" };
      return request({ socketPath: engineSocket, method, path: url, headers, agent: false }, (answer) => {
        outgoing.writeHead(answer.statusCode!, answer.headers).flushHeaders();
        answer.pipe(outgoing);
      })
        .on("error", () => outgoing.destroy())
        .end(body);
    });
  });

  server.on("connection", (socket) => sockets.add(socket));
  server.on("upgrade", ({ method, url, headers }, client, head) => {
    const lines = Object.entries(headers).map(([name, value]) => `${name}: ${String(value)}\r\n`);
    const engine = connect({ path: engineSocket, allowHalfOpen: true });

    sockets.add(engine);
    engine.write(`${method} ${url} HTTP/1.1\r\n${lines.join("")}\r\n`);
    engine.write(head);
    client.on("error", () => engine.destroy()).pipe(engine);
    engine.on("error", () => client.destroy()).pipe(client);
  });

  mkdirSync(dirname(path), { recursive: true });
  await once(server.listen(path), "listening");
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });

  return { address: `unix://${path}`, urls };
}
