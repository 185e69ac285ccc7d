// The program that runs as the tests' user.

import { takeJob } from "./host.js";
import { TestRun } from "./test-run.js";

void new TestRun(takeJob()).run();
