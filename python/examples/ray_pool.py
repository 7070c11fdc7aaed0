"""Play 200 random episodes on a pool of servers, on a Ray cluster that is already running.

python ray_pool.py [FLAG OF canvas serve]...
"""

import asyncio
import os
import random
import sys
from statistics import mean

import ray

from flowcanvas import Episode
from flowcanvas.ray import Pool


async def random_policy(episode: Episode) -> str:
    pattern = random.choice([pattern for pattern in episode.observations[-1].legal if not pattern.text])
    return " ".join(map(random.choice, pattern.words))


ray.init(address="auto")
# Actors have the environment of their nodes, not this one.
executor = {name: value for name, value in os.environ.items() if name.startswith(("OPENAI_", "OLLAMA_"))}
with Pool(2, sys.argv[1:], env=executor) as pool:
    groups = [task.id for task in pool.tasks()[:25] for _ in range(8)]
    played = asyncio.run(pool.play(random_policy, groups, legal=True))
rewards = [episode.observations[-1].reward for episode in played if isinstance(episode, Episode)]
print(f"{len(rewards)} episodes, {len(played) - len(rewards)} outages, mean reward {mean(rewards):+.2f}")
