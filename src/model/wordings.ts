// How servers word the errors that we can tell at once. One that is worded otherwise is told by trying: see recovery.ts.

export const BEYOND_CONTEXT = /context.(length|size|window|limit)|(prompt|input) is too long|exceed_context_size/i;
export const OUT_OF_MEMORY = /more \w* ?memory|out of memory|(failed|unable) to allocate|resource limitations/i;

export const FILTERED_CODE = /content_filter|invalid_prompt|_policy(_violation)?\b/i;
export const FILTERED = /content.?(filter|policy|management)|moderation|(prohibited|inappropriate).content/i;

/** Some servers parse what their model writes, and give an error where others would give the reply. */
export const MALFORMED_REPLY = /json_validate_failed|tool_use_failed|error parsing tool call/i;

export const NO_MONEY_CODE = /insufficient_quota|billing|spend_limit|budget_exceeded/;
export const NO_MONEY = /credit balance|insufficient (balance|credit|funds)|(API usage|spend(ing)?) limit/i;
export const NO_ACCESS_CODE = /access_terminated|account_deactivated/;
export const NO_TOOLS = /support tool|tool.*(requires|not supported)/i;
