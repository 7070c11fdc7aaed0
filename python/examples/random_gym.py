"""Play random legal actions through Gymnasium.

canvas serve &
python random_gym.py [URL]
"""

import random
import sys

import gymnasium

url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
rng = random.Random(0)
with gymnasium.make("flowcanvas.gym:flowcanvas/Canvas-v0", url=url, legal=True) as env:
    for seed in range(3):
        _, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            pattern = rng.choice([pattern for pattern in info["legal"] if not pattern["text"]])
            _, reward, terminated, truncated, info = env.step(" ".join(map(rng.choice, pattern["words"])))
        print(f"reward {float(reward):+.2f} ({info['stop']}): {info['result']['dsl']}")
