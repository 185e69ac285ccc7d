/** Gives `use` a signal that is aborted along with this one, or when the time is up. */
export async function within<Value>(
  milliseconds: number,
  signal: AbortSignal | undefined,
  use: (signal: AbortSignal) => Promise<Value>,
): Promise<Value> {
  const cancel = new AbortController();
  const abort = (): void => cancel.abort(signal?.reason);
  const deadline = setTimeout(
    () => cancel.abort(new Error(`it took over ${milliseconds / 60_000} minutes`)),
    milliseconds,
  );

  signal?.addEventListener("abort", abort);
  if (signal?.aborted) abort();

  try {
    return await use(cancel.signal);
  } finally {
    clearTimeout(deadline);
    signal?.removeEventListener("abort", abort);
  }
}
