"""Small studies, run through the real orchestrator and store without waiting for a report."""

import subprocess
import sys
from unittest import mock

import yaml

import siminter
from siminter.store.reader import Reader
from siminter.testing import small_study


def on(fake, **settings):
    model = {"name": "fake", "base_url": fake.url, **settings.pop("model", {})}
    return small_study(**{"models": {"default": model}, **settings})


def sweep(study, folder, **flags):
    with mock.patch("siminter.workflows.report.write_report"):
        return siminter.run(study, folder, **flags)


def conversations(folder):
    with Reader(folder) as reader:
        return list(reader.conversations())


def untimed(folder):
    timings = {"turns": {"__all__": {"seconds"}}}
    return [one.model_dump(exclude=timings) for one in conversations(folder)]


def calls(folder):
    with Reader(folder) as reader:
        units = [*reader.enrichments(), *reader.conversations()]
        return [call for unit in units for call in reader.calls(unit.id)]


def write(folder, study):
    path = folder / "study.yaml"
    path.write_text(yaml.safe_dump(study, sort_keys=False), encoding="utf-8")
    return path


def start(*arguments, **options):
    command = [sys.executable, "-m", "siminter", *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes, **options)


def command(*arguments, **options):
    process = start(*arguments, **options)
    output = process.communicate(timeout=300)[0]
    return process.returncode, output
