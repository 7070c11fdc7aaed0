"""Write what verl and `canvas eval` need from a running server into the current folder.

python prepare.py [URL]
"""

import sys

from datasets import Dataset

from flowcanvas import Servers
from flowcanvas.rollout import Style
from flowcanvas.verl import task_row

servers = Servers(sys.argv[1:] or "http://127.0.0.1:8000")
for split in ("train", "validation"):
    Dataset.from_list([task_row(task) for task in servers.tasks(split)]).to_parquet(f"{split}.parquet")
Style(turn_tokens=512).write_card(".", servers.metadata())  # as in agent_loop.yaml
