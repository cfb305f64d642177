"""What a run may import and connect to. Speed itself is measured in benchmarks/."""

import json
import subprocess
import sys

import pytest

WATCHED = """
import atexit, json, sys
connections = []
watched = ("socket.connect", "socket.getaddrinfo")
sys.addaudithook(lambda event, _: event in watched and connections.append(event))
atexit.register(lambda: print(json.dumps([sorted(sys.modules), connections])))
from geoclue.cli.main import main
main()
"""


def watch(*arguments):
    done = subprocess.run(
        [sys.executable, "-c", WATCHED, *arguments], capture_output=True, check=True
    )
    modules, connections = json.loads(done.stdout.splitlines()[-1])
    return set(modules), connections


@pytest.mark.parametrize("command", ["--help", "--version", "plugins", "models"])
def test_help_and_listings_stay_light(command):
    modules, connections = watch(command)
    assert not modules & {"torch", "transformers", "onnxruntime"} and not connections
    assert command in ("plugins", "models") or "numpy" not in modules


@pytest.mark.parametrize("prior", ["China", "describe:a lake below a wooded hill"])
def test_a_later_prediction_needs_no_torch_and_no_network(locator, palace, prior):
    locator.predict(palace, priors=["describe:compile the text tower"])
    modules, connections = watch("predict", palace, "--no-cache", "--prior", prior)
    assert "onnxruntime" in modules and not modules & {"torch", "transformers"} and not connections
