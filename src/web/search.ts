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
  const whole = search.trim();
  if (whole === "") return rows;

  const idOf = idFinder(isAnywhere ? [] : rows);
  const [, start = "", number = ""] = /^(.*\S)\s+(#\d+)$/s.exec(whole) ?? [];
  const words = idOf(whole) ? [whole] : idOf(start) ? [start, number] : whole.split(/\s+/);

  const tasks = words.flatMap((word) => idOf(word) ?? []);
  const others = words.filter((word) => !idOf(word)).map((word) => word.toLowerCase());

  return rows.filter(({ task_id, sample, cause = "" }) => {
    const text = `${task_id} ${cause}`.toLowerCase();
    const has = (word: string): boolean =>
      tasks.length > 0 && /^#\d+$/.test(word) ? word === `#${sample}` : text.includes(word);

    return (tasks.length === 0 || tasks.includes(task_id)) && others.every(has);
  });
}

/** Case counts only where it tells two ids apart. */
function idFinder(rows: readonly Searchable[]): (word: string) => string | undefined {
  const ids = new Set(rows.map(({ task_id }) => task_id));
  const inLowerCase = new Map(Array.from(ids, (id) => [id.toLowerCase(), id]));

  return (word) => (ids.has(word) ? word : inLowerCase.get(word.toLowerCase()));
}
