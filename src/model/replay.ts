import type { Entry } from "../loop/history.js";
import type { ModelStep } from "../loop/step.js";
import type { Recording } from "../task/recording.js";
import { type Brief, draftOf } from "../task/task.js";

/** What a model said at this point of a recorded sample. */
export function replay(recording: Recording, brief: Brief, { type, attempts, isRetry }: ModelStep): Entry {
  const lacking = (what: string): Entry => ({ type: "declined", step: type, message: `the recording has no ${what}` });

  switch (type) {
    case "research":
      return recording.research ? { type, notes: recording.research } : lacking("research");

    case "generate": {
      if (recording.missed && attempts.length === 0 && !isRetry)
        return { ...recording.missed, type: "unusable", step: type };

      const written = recording.drafts[attempts.length];
      return written === undefined
        ? lacking("more drafts")
        : { type: "draft", draft: draftOf(brief, written), notes: "" };
    }

    case "critique": {
      const critique = recording.critiques[attempts.length - 1];
      return critique ? { type, critique } : lacking("critique");
    }

    case "judge": {
      const judgement = recording.judgements?.[attempts.length - 1];
      return judgement ? { type: "judgement", judgement } : lacking(`judgement of attempt ${attempts.length}`);
    }
  }
}
