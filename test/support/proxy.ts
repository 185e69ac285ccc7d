import { once } from "node:events";
import { createServer, request } from "node:http";
import { connect, type AddressInfo } from "node:net";
import { onTestFinished } from "vitest";

/** An HTTP proxy on loopback that wants `me:pa@ss`, and leads every host to one port of loopback. */
export async function proxyTo(target: string) {
  const port = Number(new URL(target).port);
  const wanted = `Basic ${btoa("me:pa@ss")}`;
  const asked: string[] = [];

  const server = createServer((incoming, response) => {
    const { method, url = "", headers } = incoming;
    if (headers["proxy-authorization"] !== wanted) return void response.writeHead(407).end();

    asked.push(url);
    incoming.pipe(
      request({ host: "127.0.0.1", port, method, headers, path: new URL(url).pathname }, (reply) =>
        reply.pipe(response.writeHead(reply.statusCode!, reply.headers)),
      ).on("error", () => response.destroy()),
    );
  });

  server.on("connect", ({ url = "", headers }, socket) => {
    socket.on("error", () => {});
    if (headers["proxy-authorization"] !== wanted) return void socket.end("HTTP/1.1 407 Who are you\r\n\r\n");

    asked.push(url);
    socket.write("HTTP/1.1 200 OK\r\n\r\n");
    socket.pipe(connect(port, "127.0.0.1").on("error", () => socket.destroy())).pipe(socket);
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });

  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { asked, host, url: `http://me:pa%40ss@${host}` };
}
