#!/usr/bin/env node
// The worker that runs candidates. It needs a Docker engine and no key, and takes the flags of `tillgreen worker`.
import { runCommandLine } from "#command-line";

await runCommandLine(["worker", ...process.argv.slice(2), "--role", "check"]);
