"""Scores programs with llm-sandbox: in a container each, or in its pool, which reuses them as they are."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from llm_sandbox import SandboxSession
from llm_sandbox.exceptions import SandboxTimeoutError
from llm_sandbox.pool import PoolConfig, create_pool_manager

programs_file, image, concurrency, timeout, mode = sys.argv[1:]

# The image is ready, so the virtual environment that it would make in each container is left out.
# Its pool looks for the interpreter there all the same.
BIN = "/sandbox/.sandbox-venv/bin"
IDLE = f"mkdir -p {BIN} && ln -s $(command -v python3) {BIN}/python && exec tail -f /dev/null"

SETTINGS = {
    "lang": "python",
    "image": image,
    "skip_environment_setup": True,
    "keep_template": True,
    "runtime_configs": {"network_mode": "none", "command": ["sh", "-c", IDLE], "init": True},
}

size = PoolConfig(min_pool_size=int(concurrency), max_pool_size=int(concurrency))
pool = create_pool_manager(backend="docker", config=size, **SETTINGS) if mode == "pooled" else None


def passes(program: str) -> bool:
    with SandboxSession(pool=pool) if pool else SandboxSession(**SETTINGS) as session:
        try:
            return session.run(program, timeout=int(timeout)).exit_code == 0
        except SandboxTimeoutError:
            return False


try:
    with ThreadPoolExecutor(int(concurrency)) as threads:
        verdicts = list(threads.map(passes, json.loads(Path(programs_file).read_text())))
finally:
    if pool:
        pool.close()

print(json.dumps(verdicts))
