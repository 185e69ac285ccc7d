import type { VNode } from "preact";

interface ChoiceProps {
  label: string;
  choices: readonly string[];
  chosen: string;
  onChoose: (choice: string) => void;
}

export function Choice({ label, choices, chosen, onChoose }: ChoiceProps): VNode | null {
  if (choices.length < 2) return null;

  return (
    <select class="push" aria-label={label} onChange={({ currentTarget }) => onChoose(currentTarget.value)}>
      {choices.map((choice) => (
        <option key={choice} value={choice} selected={choice === chosen}>
          {choice}
        </option>
      ))}
    </select>
  );
}
