"""Starting Ray or joining it, and what fits there."""

import logging
import math
import os
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from unittest.mock import patch

import ray
from ray._private import ray_constants
from ray._private.node import Node

from siminter.core.engine import EngineOptions
from siminter.core.errors import InputError
from siminter.core.progress import log

REACH_SECONDS = 5


class Room(NamedTuple):
    workers: int  # that the study asks for
    fit: int  # of those, on the nodes that are up now
    resources: dict[str, Any]  # of one worker, as Ray's options
    joined: bool  # then workers may be on other machines, and lack this one's files


@contextmanager
def private() -> Iterator[None]:
    """A node that starts inside listens on loopback alone, and calls no other machine.

    Ray has no options for this. It swaps 127.0.0.1 for the machine's outer address unless clusters
    are off, as they are on macOS. And with the dashboard and usage reports both off, it still runs
    the dashboard's process, which asks the clouds' metadata addresses whose machine this is.
    """
    variables = {ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0", "RAY_USAGE_STATS_ENABLED": "0"}
    with (
        patch.dict(os.environ, variables),
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        patch.object(Node, "start_api_server"),
        patch.object(Node, "start_monitor"),  # the autoscaler's, with nothing to scale
    ):
        yield


@contextmanager
def connected(options: EngineOptions, most: int) -> Iterator[Room]:
    """Room for up to `most` workers. A Ray that the program has already set up is used as it is."""
    joined = bool(options.address) or ray.is_initialized()
    with ExitStack() as stack:
        if not ray.is_initialized():
            stack.callback(ray.shutdown)
            with _own_sigterm():
                if options.address:
                    _join(options.address)
                else:
                    _start(options, most)
        fit = _fitting(options)
        workers = min(options.workers or fit, most)
        if fit < workers:
            log.info(f"{fit} of the {workers} workers fit now. The others start when Ray has room.")
        resources = {
            "num_cpus": options.cpus,
            "num_gpus": options.gpus,
            "scheduling_strategy": "SPREAD",
        }
        yield Room(workers, min(fit, workers), resources, joined)


def _start(options: EngineOptions, most: int) -> None:
    log.info("Starting Ray on this machine.")
    # More workers than cores is the study's own choice, as it would be without Ray.
    cpus = options.workers and math.ceil(min(options.workers, most) * options.cpus)
    # Under `uv run`, Ray would copy the whole current folder for workers that can already read it.
    with private(), patch.object(ray_constants, "RAY_ENABLE_UV_RUN_RUNTIME_ENV", False):
        ray.init(
            "local",
            num_cpus=cpus,
            resources={"TPU": 0},  # finding one also means asking a metadata address
            include_dashboard=False,
            logging_level=logging.ERROR,
        )


def _join(address: str) -> None:
    try:
        if address != "auto":  # Ray would go on trying for minutes
            host, _, port = address.rpartition(":")
            socket.create_connection((host.strip("[]"), int(port)), REACH_SECONDS).close()
        # A driver takes its node's address, so it need not look for its own by a public one.
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False):
            ray.init(address, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ray.exceptions.RayError) as error:
        raise InputError(
            f"engine.address: cannot join Ray at {address}: {str(error).rstrip('.')}. Run SimInter"
            " on one of the cluster's machines, with the same Python and Ray as the cluster."
        ) from None


def _fitting(options: EngineOptions) -> int:
    asked = {name: n for name, n in (("CPU", options.cpus), ("GPU", options.gpus)) if n}
    nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    fit = sum(min(int(node.get(name, 0) / n) for name, n in asked.items()) for node in nodes)
    if not fit:
        found = {f"{node.get('CPU', 0):g} CPUs and {node.get('GPU', 0):g} GPUs" for node in nodes}
        raise InputError(
            f"engine: a worker asks for {options.cpus:g} CPUs and {options.gpus:g} GPUs, and Ray's"
            f" nodes have {', or '.join(sorted(found))}. Lower engine.cpus or engine.gpus."
        )
    return fit


@contextmanager
def _own_sigterm() -> Iterator[None]:
    """Ray's handler would exit at once, without the replies that are paid for."""
    handler = signal.getsignal(signal.SIGTERM)
    try:
        yield
    finally:
        if handler is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, handler)
