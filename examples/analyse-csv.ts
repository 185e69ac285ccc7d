// An agent that answers a question about a CSV file. It needs ANTHROPIC_API_KEY.
//   npx tsx examples/analyse-csv.ts examples/sales.csv "Which region sells most? Draw a chart."
import { readFileSync, writeFileSync } from "node:fs";
import Anthropic from "@anthropic-ai/sdk";
import { session } from "tillgreen";
import { z } from "zod";

const MOST_TURNS = 10;
const [file = "", question = "What stands out?"] = process.argv.slice(2);

const Input = z.object({ code: z.string() });
const python: Anthropic.Tool = {
  name: "python",
  description: "Runs Python with pandas and matplotlib, as a notebook does. The data is in data.csv.",
  input_schema: { type: "object", properties: { code: { type: "string" } }, required: ["code"] },
};

const data = readFileSync(file);
const anthropic = new Anthropic();
const sandbox = await session({ packages: ["matplotlib", "pandas"] });
const messages: Anthropic.MessageParam[] = [{ role: "user", content: question }];
let charts = 0;

async function answer({ id, input }: Anthropic.ToolUseBlock): Promise<Anthropic.ToolResultBlockParam> {
  const { stdout, stderr, value = "", images, exit_code } = await sandbox.exec(Input.parse(input).code);
  const text = (stdout + stderr + value).slice(-10_000) || "(no output)";

  const pictures = images.map(({ mime_type, base64 }): Anthropic.ImageBlockParam => {
    writeFileSync(`chart-${++charts}.png`, base64, "base64");
    return { type: "image", source: { type: "base64", media_type: mime_type, data: base64 } };
  });

  const content = [{ type: "text" as const, text }, ...pictures];
  return { type: "tool_result", tool_use_id: id, content, is_error: exit_code !== 0 };
}

try {
  await sandbox.writeFile("data.csv", data);

  for (let turn = 0; turn < MOST_TURNS; turn++) {
    const request = { model: "claude-opus-5", max_tokens: 16_000, tools: [python], messages };
    const { content } = await anthropic.messages.stream(request).finalMessage();
    for (const block of content) if (block.type === "text") process.stdout.write(`${block.text}\n`);

    const calls = content.filter((block) => block.type === "tool_use");
    if (calls.length === 0) break;

    messages.push({ role: "assistant", content }, { role: "user", content: await Promise.all(calls.map(answer)) });
  }
} finally {
  await sandbox.close();
}
