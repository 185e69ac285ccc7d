import type { VNode } from "preact";

interface SwitchProps<Choice> {
  choices: readonly Choice[];
  chosen: Choice;
  onChoose: (choice: Choice) => void;
}

export function Switch<Choice extends string>({ choices, chosen, onChoose }: SwitchProps<Choice>): VNode {
  return (
    <span class="switch">
      {choices.map((choice) => (
        <button key={choice} type="button" aria-pressed={choice === chosen} onClick={() => onChoose(choice)}>
          {choice}
        </button>
      ))}
    </span>
  );
}
