import os
import secrets
import tempfile
from contextlib import ExitStack
from unittest import mock

import pytest

from flowcanvas import Server

from .support import MockOpenAI

# Set before the peers are imported, since several report home by default.
os.environ |= {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "GRADIO_ANALYTICS_ENABLED": "False",
    "FASTMCP_CHECK_FOR_UPDATES": "off",
    "WANDB_MODE": "disabled",
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on Linux too, this keeps Ray on loopback
    "TRL_EXPERIMENTAL_SILENCE": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "CUDA_VISIBLE_DEVICES": "",
}
for name in ("CANVAS_TOKEN", "CANVAS_URL", "RAY_ADDRESS"):
    os.environ.pop(name, None)


@pytest.fixture
def executor():
    with MockOpenAI() as server:
        yield server


@pytest.fixture
def serve(executor, tmp_path_factory):
    """Starts servers on the mock executor, each with an empty cache."""
    with ExitStack() as servers:

        def start(*flags, env=None, **options):
            flags = (*executor.flags(tmp_path_factory.mktemp("cache")), *flags)
            return servers.enter_context(Server(*flags, env=executor.env | (env or {}), **options))

        yield start


@pytest.fixture
def server(serve):
    return serve()


@pytest.fixture(scope="session")
def cluster():
    """Two Ray nodes on loopback."""
    import ray
    from ray._private.node import Node
    from ray.cluster_utils import Cluster

    node = {"node_ip_address": "127.0.0.1", "num_cpus": 1, "object_store_memory": 80 << 20, "include_dashboard": False}
    with (
        tempfile.TemporaryDirectory(prefix="ray") as folder,  # short, since it holds sockets
        mock.patch.dict(os.environ, RAY_TMPDIR=folder, RAY_AUTH_TOKEN=secrets.token_hex(32)),
        # Even with the dashboard and usage statistics off, this process would ask the
        # cloud metadata addresses where it is, and report that statistics are off.
        mock.patch.object(Node, "start_api_server"),
    ):
        nodes = Cluster(shutdown_at_exit=True)
        try:
            nodes.add_node(no_monitor=True, **node)
            nodes.add_node(**node)
            ray.init(nodes.address)
            yield nodes
        finally:
            ray.shutdown()
            nodes.shutdown()
