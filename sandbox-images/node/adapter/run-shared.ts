// The program that runs the tests and the solution together, as the candidate's user.

import { awaitFiles, takeJob } from "./host.js";
import { SharedRun } from "./shared-run.js";

awaitFiles();
void new SharedRun(takeJob()).run();
