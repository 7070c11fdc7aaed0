"""Build one workflow by hand, and then on eight tasks at once.

canvas serve &
python play.py [URL]
"""

import asyncio
import sys

from flowcanvas import AsyncClient, Client

EDITS = ["parallel Custom AnswerGenerate", "add ScEnsemble", "if Verify Revise", "add Format", "finish"]


def play(url: str) -> None:
    with Client(url) as client:
        seen, edits = client.reset(seed=0), iter(EDITS)
        print(seen.instructions)
        while seen.result is None:
            action = "default" if seen.prompt else next(edits)
            print(seen.text, "\n>", action)
            seen = client.step(action)
        print(seen.result.dsl, seen.result.parts)


async def score(url: str, seed: int) -> float:
    async with AsyncClient(url) as client:
        seen, edits = await client.reset(seed=seed), iter(EDITS)
        while not seen.done:
            seen = await client.step("default" if seen.prompt else next(edits))
        return seen.reward


async def score_many(url: str) -> list[float]:
    return await asyncio.gather(*(score(url, seed) for seed in range(8)))


if __name__ == "__main__":
    url = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000"
    play(url)
    print("rewards:", asyncio.run(score_many(url)))
