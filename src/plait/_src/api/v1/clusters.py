"""Describing a cluster, and labelling ops with its devices. They all run in this process."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from plait._src.core.device_specs import DeviceSpec
from plait._src.formats.schema import message_class

_STATEFUL_OPS = """AutoReloadVariable MutableDenseHashTable MutableDenseHashTableV2 MutableHashTable
    MutableHashTableOfTensors MutableHashTableOfTensorsV2 MutableHashTableV2 VarHandleOp Variable
    VariableV2"""


def _numbered(job: str, tasks: Any) -> dict[int, str]:
    if not isinstance(tasks, (list, tuple, dict)):
        raise TypeError(f"The tasks of the job {job!r} must be a list or a dict, not {tasks!r}.")
    return dict(sorted(tasks.items()) if isinstance(tasks, dict) else enumerate(tasks))


class ClusterSpec:
    """The addresses of each job's tasks, from a dict, a `ClusterDef` or another `ClusterSpec`."""

    def __init__(self, cluster: Any) -> None:
        if isinstance(cluster, ClusterSpec):
            cluster = cluster.as_dict()
        elif not isinstance(cluster, dict):
            if not isinstance(cluster, message_class("ClusterDef")):
                raise TypeError(f"`cluster` must be a dict or a ClusterDef, not {cluster!r}.")
            cluster = {job.name: dict(job.tasks) for job in cluster.job}
        self._jobs = {job: _numbered(job, tasks) for job, tasks in cluster.items()}

    def __bool__(self) -> bool:
        return bool(self._jobs)

    def __eq__(self, other: object) -> bool:
        return self._jobs == (other._jobs if isinstance(other, ClusterSpec) else other)

    def __repr__(self) -> str:
        return f"ClusterSpec({dict(sorted(self.as_dict().items()))})"

    @property
    def jobs(self) -> list[str]:
        return list(self._jobs)

    def _tasks(self, job_name: str) -> dict[int, str]:
        if job_name not in self._jobs:
            raise ValueError(f"No such job in cluster: {job_name!r}")
        return self._jobs[job_name]

    def num_tasks(self, job_name: str) -> int:
        return len(self._tasks(job_name))

    def task_indices(self, job_name: str) -> list[int]:
        return list(self._tasks(job_name))

    def task_address(self, job_name: str, task_index: int) -> str:
        if task_index not in (tasks := self._tasks(job_name)):
            raise ValueError(f"No task with index {task_index!r} in job {job_name!r}")
        return tasks[task_index]

    def job_tasks(self, job_name: str) -> list[str | None]:
        """The addresses by index, with `None` in the gaps."""
        tasks = self._tasks(job_name)
        return [tasks.get(index) for index in range(max(tasks, default=-1) + 1)]

    def as_dict(self) -> dict[str, Any]:
        """Each job's addresses: a list, or a dict if the indices have gaps."""
        return {
            job: list(tasks.values()) if len(tasks) - 1 == max(tasks, default=0) else dict(tasks)
            for job, tasks in self._jobs.items()
        }

    def as_cluster_def(self) -> Any:
        jobs = [{"name": job, "tasks": tasks} for job, tasks in sorted(self._jobs.items())]
        return message_class("ClusterDef")(job=jobs)


def replica_device_setter(
    ps_tasks: int = 0,
    ps_device: str = "/job:ps",
    worker_device: str = "/job:worker",
    merge_devices: bool = True,
    cluster: Any = None,
    ps_ops: Any = None,
    ps_strategy: Callable[[Any], int] | None = None,
) -> Callable[[Any], str] | None:
    """A function for `tf.device` that deals variables out to the parameter servers, if any."""
    server, worker = map(DeviceSpec.from_string, (ps_device or "", worker_device or ""))
    if cluster is not None:
        jobs = cluster.as_dict() if isinstance(cluster, ClusterSpec) else cluster
        ps_tasks = len(jobs.get(server.job or "") or ())
    if ps_tasks == 0:
        return None
    if not (ps_strategy is None or callable(ps_strategy)):
        raise TypeError(f"`ps_strategy` must be callable, not {ps_strategy!r}.")
    turns = itertools.cycle(range(ps_tasks))
    stateful = _STATEFUL_OPS.split() if ps_ops is None else ps_ops

    def choose(op: Any) -> str:
        if op.device and not merge_devices:
            return str(op.device)
        own, base = DeviceSpec.from_string(op.device or ""), worker
        if ps_device and op.type in stateful:
            base = server
            if server.job and own.job in (None, server.job):
                base = server.replace(task=ps_strategy(op) if ps_strategy else next(turns))
        return base.make_merged_spec(own).to_string()

    return choose
