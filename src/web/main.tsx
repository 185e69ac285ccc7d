import { render } from "preact";
import { App } from "./app.js";
import { fileSource } from "./data/file.js";
import { serverSource } from "./data/server.js";
import { listenForKeys } from "./keys.js";

async function start(root: HTMLElement): Promise<void> {
  try {
    render(<App source={(await fileSource()) ?? serverSource} />, root);
    listenForKeys();
  } catch {
    root.textContent = "This report is damaged. Write it again with: tillgreen report RUN --format html";
  }
}

void start(document.getElementById("app") ?? document.body);
