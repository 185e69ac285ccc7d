"""Times llm-sandbox's session, and prints the milliseconds of each opening and each command."""

import json
import sys
import time
from collections.abc import Callable

from llm_sandbox import SandboxSession

image, openings, commands = sys.argv[1:]

# The image is ready, so the virtual environment that it would make in each container is left out.
BIN = "/sandbox/.sandbox-venv/bin"
IDLE = f"mkdir -p {BIN} && ln -s $(command -v python3) {BIN}/python && exec tail -f /dev/null"


def milliseconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def measure(count: int) -> tuple[float, list[float]]:
    session = SandboxSession(
        lang="python",
        image=image,
        skip_environment_setup=True,
        keep_template=True,
        runtime_configs={"network_mode": "none", "command": ["sh", "-c", IDLE], "init": True},
    )

    def run() -> None:
        if (printed := session.run("print(6 * 7)").stdout).strip() != "42":
            raise RuntimeError(f"It printed {printed!r}.")

    try:
        return milliseconds(lambda: (session.open(), run())), [milliseconds(run) for _ in range(count)]
    finally:
        session.close()


rounds = [measure(0 if number else int(commands)) for number in range(int(openings))]
print(json.dumps({"opening": [opening for opening, _ in rounds], "command": rounds[0][1]}))
