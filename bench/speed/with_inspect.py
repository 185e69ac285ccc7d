"""Scores programs in Inspect's Docker sandbox, which gives each sample a container."""

import json
import sys
from pathlib import Path

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, accuracy, scorer
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.util import sandbox

programs_file, image, concurrency, timeout = sys.argv[1:]

# Its own default service, but for the image.
SERVICE = {
    "image": image,
    "x-local": True,
    "command": "tail -f /dev/null",
    "init": True,
    "network_mode": "none",
    "stop_grace_period": "1s",
}


@solver
def ready_made() -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        return state

    return solve


@scorer(metrics=[accuracy()])
def exits_with_zero() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score:
        try:
            ran = await sandbox().exec(["python3", "-c", state.input_text], timeout=int(timeout), timeout_retry=False)
        except TimeoutError:
            return Score(value=False)
        return Score(value=ran.success)

    return score


Path("compose.yaml").write_text(json.dumps({"services": {"default": SERVICE}}))

task = inspect_ai.Task(
    dataset=[Sample(input=program) for program in json.loads(Path(programs_file).read_text())],
    solver=ready_made(),
    scorer=exits_with_zero(),
    sandbox=("docker", str(Path("compose.yaml").resolve())),
)
[log] = inspect_ai.eval(task, model=None, max_sandboxes=int(concurrency), display="none")
if log.error:
    sys.exit(log.error.message)

samples = sorted(log.samples, key=lambda sample: sample.id)
print(json.dumps([sample.scores["exits_with_zero"].value for sample in samples]))
