import type { McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { promptFor } from "../loop/prompts.js";
import { briefOf } from "../task/task.js";
import { answering, textOf } from "./answers.js";
import type { AgentTasks } from "./tasks.js";

const LONGEST_PAGE = 20_000;

const taskId = z.union([z.string(), z.number()]);

export function addTaskTools(server: McpServer, open: () => Promise<AgentTasks>): void {
  server.registerTool(
    "list_tasks",
    {
      description: "Lists the tasks that `check` takes, each with its id and what it asks for. Their tests are hidden.",
      inputSchema: z.object({
        task_id: taskId.optional().describe("Only this one"),
        offset: z.int().min(0).optional().describe("How many to pass over, where one answer did not hold them all"),
      }),
      annotations: { readOnlyHint: true },
    },
    answering(async ({ task_id, offset = 0 }) => {
      const tasks = await open();
      const ids = task_id === undefined ? tasks.ids.slice(offset) : [String(task_id)];
      const page: string[] = [];
      let length = 0;

      for (const id of ids) {
        if (length >= LONGEST_PAGE) break;

        const task = tasks.get(id);
        const asked = promptFor("generate", briefOf(task), {
          attempts: [],
          hints: [],
          notes: undefined,
          isStalled: false,
        });

        page.push(`task_id: ${JSON.stringify(task.id)}\n${asked}`);
        length += asked.length;
      }

      const rest =
        ids.length > page.length
          ? [`There are ${ids.length - page.length} more, from offset ${offset + page.length}.`]
          : [];
      return { content: [textOf([...page, ...rest].join("\n\n") || "There are no more tasks.")] };
    }),
  );

  server.registerTool(
    "check",
    {
      description: "Runs a solution against a task's hidden tests, in a new sandbox, and says what failed.",
      inputSchema: z.object({
        task_id: taskId,
        solution: z
          .union([z.string(), z.record(z.string(), z.string())])
          .describe("The whole program. For a task with several files, each one's text by its path"),
      }),
    },
    answering(async ({ task_id, solution }, signal) => {
      const { verdict, trust, feedback, tests_passed, tests_total } = await (
        await open()
      ).check(String(task_id), solution, signal);
      const passed = verdict === "passed";
      const headline = `${verdict}: ${tests_passed} of ${tests_total} tests passed.${passed ? ` The pass is ${trust}.` : ""}`;

      return {
        content: [textOf(`${headline}\n\n${feedback}`.trim())],
        structuredContent: { passed, verdict, trust, feedback, tests_passed, tests_total },
      };
    }),
  );
}
