import { z } from "zod";
import { COMMON_OPTIONS, QUEUE_OPTIONS } from "./common.js";
import { option, type OptionsOf, reader } from "./option.js";

export const CANCEL_OPTIONS = {
  ...COMMON_OPTIONS,
  redis: QUEUE_OPTIONS.redis,
  discard: option(z.boolean(), { help: "for a run whose folder is lost: also drop its results from Redis" }),
};

export type CancelOptions = OptionsOf<typeof CANCEL_OPTIONS>;

export const readCancelOptions = reader(CANCEL_OPTIONS);
