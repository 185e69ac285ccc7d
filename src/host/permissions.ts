/** A run folder holds hidden tests, prompts and perhaps a whole project, so it is for its owner alone. */
export const PRIVATE_FILE = 0o600;

export const PRIVATE_FOLDER = 0o700;
