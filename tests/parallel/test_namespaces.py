"""A job on two hosts, which are network namespaces joined by a veth pair. It needs root."""

import json
import os
import shutil
import subprocess
import time

import pytest

from tests.parallel.jobs import outcomes_of, require_passed

ADDRESSES = "192.0.2.1", "192.0.2.2"
"""They exist only inside the namespaces, which have no other link."""
CHECKS = "check_an_eager_tape", "check_fold"


def ip(*arguments):
    return subprocess.run(["ip", *arguments], check=True, capture_output=True, timeout=60).stdout


def wire_in(namespace):
    return json.loads(ip("-n", namespace, "-json", "-stats", "link", "show", "wire"))[0]


@pytest.fixture
def namespaces():
    if shutil.which("ip") is None:
        pytest.skip("iproute2 is missing.")
    names = []
    try:
        for side in "ab":
            try:
                ip("netns", "add", name := f"plait-{os.getpid()}-{side}")
            except subprocess.CalledProcessError:
                pytest.skip("This user may not make network namespaces.")
            names.append(name)
        ip("-n", names[0], "link", "add", "wire", "type", "veth", "peer", "wire", "netns", names[1])
        for name, address in zip(names, ADDRESSES, strict=True):
            ip("-n", name, "address", "add", f"{address}/24", "dev", "wire")
            ip("-n", name, "link", "set", "wire", "up")
            ip("-n", name, "link", "set", "lo", "up")
        # The kernel takes up to a second to report the link, and until then MPI passes it over.
        for _ in range(600):
            if all(wire_in(name)["operstate"] == "UP" for name in names):
                break
            time.sleep(0.05)
        yield names
    finally:
        for name in names:
            ip("netns", "delete", name)


@pytest.mark.parametrize("ranks", [2, 3])
def test_training_across_two_namespaces(ranks, namespaces, tmp_path):
    # In place of ssh. mpiexec starts the first host's ranks by itself.
    remote = tmp_path / "remote"
    remote.write_text(
        f'#!/bin/sh\nwhile [ "$1" != {ADDRESSES[1]} ]; do shift; done\nshift\n'
        f'exec ip netns exec {namespaces[1]} sh -c "$*"\n'
    )
    remote.chmod(0o755)
    launcher = ["-launcher", "rsh", "-launcher-exec", remote, "-localhost", ADDRESSES[0]]
    outcomes = outcomes_of(
        "training_checks",
        ranks,
        tmp_path,
        *CHECKS,
        prefix=["ip", "netns", "exec", namespaces[0]],
        launcher=[*launcher, "-hosts", ",".join(ADDRESSES)],
        # The two hosts have memory in common, which MPI must not use.
        env={
            "UCX_TLS": "tcp,self",
            "UCX_NET_DEVICES": "wire",
            "FI_PROVIDER": "tcp",
            "PLAIT_COMPILE": "never",
        },
    )
    assert tuple(outcomes) == CHECKS
    require_passed(outcomes)
    assert wire_in(namespaces[1])["stats64"]["tx"]["packets"] > 60
