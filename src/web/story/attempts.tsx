import type { VNode } from "preact";
import type { Draft } from "../../draft/draft.js";
import { allTokens } from "../../loop/tokens.js";
import { showSeconds } from "../../record/wording.js";
import type { Story, StoryAttempt } from "../../report/views/story.js";
import { many, sum } from "../figures.js";
import { Badge } from "../parts/badge.js";
import { Empty } from "../parts/page.js";
import { DraftFiles } from "./draft.js";
import { Frame, Step } from "./step.js";

export function Attempts({ story: { attempts } }: { story: Story }): VNode {
  if (attempts.every(({ given, steps }) => !given && steps.length === 0)) {
    return (
      <div class="card">
        <Empty title="No attempt yet">No model has answered for this sample.</Empty>
      </div>
    );
  }

  return (
    <>
      {attempts.map((attempt, at) => (
        <Attempt key={at} attempt={attempt} previous={draftOf(attempts[at - 1])} hasRivals={attempts.length > 1} />
      ))}
    </>
  );
}

function Attempt({
  attempt,
  previous,
  hasRivals,
}: {
  attempt: StoryAttempt;
  previous?: Draft;
  hasRivals: boolean;
}): VNode {
  const { number, given, isAccepted, isBest, steps } = attempt;
  const tokens = sum(steps.map(({ call }) => (call ? allTokens(call.usage) : 0)));

  return (
    <section id={`attempt-${number}`} class="card attempt" aria-label={`Attempt ${number}`} tabIndex={-1} data-stop>
      <header>
        <h2>Attempt {number}</h2>
        <Badge word={fateOf(attempt)} />
        {isBest && hasRivals && !isAccepted && <span class="quiet">the best attempt</span>}
        <span class="quiet push">
          {showSeconds(sum(steps.map(({ seconds = 0 }) => seconds)))}
          {tokens > 0 && ` · ${many(tokens, "token")}`}
        </span>
      </header>
      <ol>
        {given && (
          <Frame icon="code" title={given.changes ? "The tree as it stood" : "Ready-made sample"}>
            {!given.changes && <DraftFiles draft={given} />}
          </Frame>
        )}
        {steps.map((step) => (
          <Step key={step.seq} step={step} previous={previous} />
        ))}
      </ol>
    </section>
  );
}

export function Contents({ story: { attempts } }: { story: Story }): VNode | null {
  if (attempts.length < 2) return null;

  const jumpTo = (number: number): void => {
    const section = document.getElementById(`attempt-${number}`);
    section?.focus({ preventScroll: true });
    section?.scrollIntoView();
  };

  return (
    <nav class="card contents" aria-label="Attempts">
      {attempts.map((attempt) => (
        <button key={attempt.number} type="button" onClick={() => jumpTo(attempt.number)}>
          Attempt {attempt.number} <Badge word={fateOf(attempt)} />
        </button>
      ))}
    </nav>
  );
}

/** A model that is asked for a draft may give none. */
function fateOf(attempt: StoryAttempt): string {
  return attempt.verdict ?? (draftOf(attempt) ? "not checked" : "no draft");
}

function draftOf(attempt: StoryAttempt | undefined): Draft | undefined {
  return attempt?.given ?? attempt?.steps.flatMap(({ entry }) => (entry?.type === "draft" ? entry.draft : []))[0];
}
