"""Times reads from Python, by Freshet's client and by Feast's. Arguments: the CSV file of features, Redis's port, Freshet's address."""

import random
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd

from feast_store import fill

sys.path.insert(0, str(Path(__file__).parents[1] / "python/src"))
import freshet

ROUNDS = 7
Read = Callable[[list[int]], Any]

values, redis_port, address = sys.argv[1:]
right = pd.read_csv(values, index_col="card")
store = fill(values, redis_port)
service = store.get_feature_service("cards")
client = freshet.connect(address)
draw = random.Random(1)


def feast(cards: list[int]) -> Any:
    return store.get_online_features(service, {"card": cards})


def ours(cards: list[int]) -> Any:
    if len(cards) == 1:
        return [client.features("cards", {"card": cards[0]})]
    return client.features("cards", [{"card": card} for card in cards])


def median_micros(read: Read, rows: int, seconds: float) -> float:
    """Calls one after another, and checks every 64th answer."""
    times: list[float] = []
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        cards = [draw.randrange(len(right)) for _ in range(rows)]
        start = time.perf_counter()
        answer = read(cards)
        times.append(time.perf_counter() - start)
        if len(times) % 64 == 1:
            frame = pd.DataFrame([dict(row) for row in answer] if isinstance(answer, list) else answer)
            assert (frame[right.columns].to_numpy(float) == right.loc[cards].to_numpy()).all()
    return statistics.median(times) * 1e6


contests: dict[str, tuple[Read, Read]] = {
    "plain": (ours, lambda cards: feast(cards).to_dict()),
    "frame": (
        lambda cards: client.features("cards", pd.DataFrame({"card": cards})),
        lambda cards: feast(cards).to_df(),
    ),
}
for form, sides in contests.items():
    for rows in (1, 100):
        for side in sides:
            median_micros(side, rows, 4)
        rounds = list(zip(*([median_micros(side, rows, 1) for side in sides] for _ in range(ROUNDS)), strict=True))
        spread = [f"{min(one):.0f} to {max(one):.0f}" for one in rounds]
        print(form, rows, *(statistics.median(one) for one in rounds), spread, flush=True)

print("warm", flush=True)
