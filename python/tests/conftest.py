import os
from contextlib import ExitStack

import pytest
from support import MockOpenAI

from flowcanvas import Server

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
    with MockOpenAI() as mock:
        yield mock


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
