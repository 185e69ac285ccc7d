export type Environment = Readonly<Record<string, string | undefined>>;

/** The OCI runtime that was asked for, if not the engine's default. */
export function runtimeIn({ runtime, env }: { runtime?: string; env?: Environment }): string | undefined {
  return runtime ?? (env?.TILLGREEN_RUNTIME?.trim() || undefined);
}
