interface Searchable {
  task_id: string;
  sample?: number;
  cause?: string;
}

/**
 * The rows that have every word of a search. A word that is a task's whole id means that task, unless `isAnywhere`, so
 * that HumanEval/1 does not find HumanEval/10. A word such as #3 then means that sample.
 */
export function searched<Row extends Searchable>(
  rows: readonly Row[],
  search = "",
  isAnywhere = false,
): readonly Row[] {
  const whole = search.trim().toLowerCase();
  if (whole === "") return rows;

  const ids = new Set(isAnywhere ? [] : rows.map(({ task_id }) => task_id.toLowerCase()));
  const words = ids.has(whole) ? [whole] : whole.split(/\s+/);
  const [tasks, others] = [words.filter((word) => ids.has(word)), words.filter((word) => !ids.has(word))];

  return rows.filter(({ task_id, sample, cause = "" }) => {
    const text = `${task_id} ${cause}`.toLowerCase();
    const has = (word: string): boolean =>
      tasks.length > 0 && /^#\d+$/.test(word) ? word === `#${sample}` : text.includes(word);

    return (tasks.length === 0 || tasks.includes(task_id.toLowerCase())) && others.every(has);
  });
}
