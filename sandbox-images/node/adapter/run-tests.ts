// The program that runs as the tests' user.

import { awaitFiles, takeJob } from "./host.js";
import { SealedRun } from "./sealed-run.js";

awaitFiles();
void new SealedRun(takeJob()).run();
