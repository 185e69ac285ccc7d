#!/usr/bin/env node
// The worker that asks models. It needs their keys and no Docker engine, and takes the flags of `tillgreen worker`.
import { runCommandLine } from "#command-line";

await runCommandLine(["worker", ...process.argv.slice(2), "--role", "model"]);
