import { destination, pino, stdTimeFunctions } from "pino";

export type Log = Record<"info" | "warn" | "error", (about: object | string, message?: string) => void>;

/** Lines of JSON on stderr. Give it an error's message and never the error, whose fields may hold a password or a key. */
export function openLog(base: Record<string, string>): Log {
  const formatters = { level: (level: string) => ({ level }) };

  return pino({ base, formatters, timestamp: stdTimeFunctions.isoTime }, destination({ fd: 2, sync: true }));
}
