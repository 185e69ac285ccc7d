import type { OpenAI } from "openai";

/** What a server is taken to understand, for one model. */
export interface Dialect {
  format: "json_schema" | "json_object" | "none";
  room: "max_tokens" | "max_completion_tokens";
  reportsUsage: boolean;
  takesTools: boolean;

  /** Elsewhere than at OpenAI a format is a grammar, which leaves the model no way to call a tool. */
  formatsBesideTools: boolean;
}

export interface Rejection {
  status: number;
  detail: string;
}

const FORMATS: Dialect["format"][] = ["json_schema", "json_object", "none"];

const ABOUT_FORMAT = /response_format|json.?(schema|object|mode)|grammar|structured.?output|guided/i;
const ABOUT_SOMETHING_ELSE = /max_(completion_)?tokens|context|temperature|effort|think|\btool/i;

/** Learns what a server does not take from the requests that it turns down. It only ever asks for less. */
export class Dialects {
  private readonly learnt = new Map<string, Dialect>();
  private readonly taken = new Set<string>();

  constructor(private readonly isOpenAi: boolean) {}

  of(model: string): Dialect {
    return (
      this.learnt.get(model) ?? {
        format: "json_schema",
        room: this.isOpenAi ? "max_completion_tokens" : "max_tokens",
        reportsUsage: true,
        takesTools: true,
        formatsBesideTools: this.isOpenAi,
      }
    );
  }

  /** Notes that the server took this request's format. */
  confirm(model: string, { response_format }: OpenAI.ChatCompletionCreateParams): void {
    this.taken.add(`${response_format?.type} ${model}`);
  }

  /** Says what will be different in the next request, or returns undefined if nothing that we can change would help. */
  simplify(
    model: string,
    used: Dialect,
    request: OpenAI.ChatCompletionCreateParams,
    { status, detail }: Rejection,
    areToolsOptional = false,
  ): string | undefined {
    // Other requests may have taught us more while this one was under way.
    const known = this.of(model);
    const learn = (change: Partial<Dialect>, words: string): string => {
      this.learnt.set(model, { ...known, ...change });
      return words;
    };

    if (used.room === "max_tokens" && /max_tokens.*max_completion_tokens/.test(detail) && !/too large/.test(detail)) {
      return learn({ room: "max_completion_tokens" }, "the server wants max_completion_tokens, and will get it");
    }

    if (used.reportsUsage && /stream_options|include_usage/.test(detail)) {
      return learn({ reportsUsage: false }, "the server takes no stream_options, so they are left out");
    }

    if (areToolsOptional && request.tools && /\btool/i.test(detail)) {
      return learn({ takesTools: false }, "the server takes no tools, so the model does without");
    }

    // Not every server says what it dislikes, and asking again costs nothing. But a format that has worked is given up
    // only if it is turned down by name.
    const isRefused = status === 400 || status === 422;
    const isBlamed = ABOUT_FORMAT.test(detail);
    const isAtFault = this.taken.has(`${used.format} ${model}`)
      ? isRefused && isBlamed
      : isBlamed || (isRefused && !ABOUT_SOMETHING_ELSE.test(detail));

    if (!request.response_format || !isAtFault) return undefined;

    const format = FORMATS[Math.max(FORMATS.indexOf(used.format) + 1, FORMATS.indexOf(known.format))];
    return learn({ format }, `the server takes no ${used.format}, so the prompt asks for the reply's shape`);
  }
}
