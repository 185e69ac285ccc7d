/** The largest tests take a fixed slice, unless this is set. */
export const WHOLE = Boolean(process.env.TILLGREEN_TEST_WHOLE);
