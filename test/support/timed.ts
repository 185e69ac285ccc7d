// A task with a limit of one second, and solutions whose time is known.

export const needing = (seconds: number) =>
  `import time\ndef f():\n    end = time.process_time() + ${seconds}\n    while time.process_time() < end: pass\n    return 1\n`;

export const TASK = {
  id: "a",
  prompt: "p",
  entry_point: "f",
  tests: { code: "assert f() == 1" },
  limits: { timeout: 1 },
};

export const ENDLESS = [
  "import time\ndef f(): time.sleep(600)",
  "def f():\n    while True: pass",
  "import os\ndef f():\n    os.nice(19)\n    while True: pass",

  // Its threads wait only for each other.
  `import os, time\ndef f():\n    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])\n    for _ in range(5): os.fork()\n    while True:\n        time.sleep(0.2 - time.time() % 0.2)\n        sum(range(20000))`,
];
