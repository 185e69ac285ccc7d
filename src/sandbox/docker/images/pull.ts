import { messageOf } from "../../../errors.js";
import { loginFor, registryOf } from "../engine/login.js";
import type { BuildContext } from "./build.js";
import { BuildLog } from "./build-log.js";

/** Its message is the registry's own words. */
export class PullFailed extends Error {
  constructor(
    message: string,
    readonly remedy: string,
  ) {
    super(message);
  }
}

/** Pulls with the user's own login. On a server or a worker, the caller has made sure that the image is allowed. */
export async function pull({ engine, env, notify, signal }: BuildContext, image: string): Promise<void> {
  notify(`Pulling ${image}.`);
  const authconfig = await loginFor(image, env, notify);

  try {
    // Without a tag, the engine would pull every one.
    const tagged = /[:@][^/]*$/.test(image) ? image : `${image}:latest`;
    await new BuildLog(notify).follow(await engine.pull(tagged, { authconfig, abortSignal: signal }));
  } catch (error) {
    signal?.throwIfAborted();

    const words = messageOf(error)
      .replace(/^\(HTTP code \d+\).*? - /, "")
      .trim();
    throw new PullFailed(words, remedyFor(words, `\`docker login ${registryOf(image)}\``));
  }
}

function remedyFor(words: string, login: string): string {
  if (/toomanyrequests|rate limit|\b429 Too/i.test(words)) return `The registry limits pulls: wait, or use ${login}.`;
  if (/unauthorized|denied|credentials|\b40[13] \w/i.test(words))
    return `Check its name, and if it is private, use ${login}.`;

  return "Check its name, or build or pull it with docker first.";
}
