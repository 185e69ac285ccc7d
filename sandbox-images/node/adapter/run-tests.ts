// The program that runs as the tests' user.

import { awaitFiles, takeJob } from "./host.js";
import { TestRun } from "./test-run.js";

awaitFiles();
void new TestRun(takeJob()).run();
