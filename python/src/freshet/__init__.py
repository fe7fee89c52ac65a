"""Freshet from Python. Every value comes from Freshet's engine; none is computed here.

client = freshet.connect("127.0.0.1:9090")
client.features("card", {"card_id": 7})
client.training_set("fraud", frame_of_keys_times_and_labels)
"""

from freshet import aio
from freshet._files import training_set_from_files
from freshet.client import Client, connect
from freshet.errors import BadInput, FreshetError, FreshetWarning, NotAllowed, TooLarge, TryAgain, UnknownName
from freshet.results import (
    Backtest,
    Decision,
    Models,
    Neighbour,
    Neighbours,
    Progress,
    Ranked,
    Ranking,
    Receipt,
    Row,
    Shadow,
)

__all__ = [
    "Backtest",
    "BadInput",
    "Client",
    "Decision",
    "FreshetError",
    "FreshetWarning",
    "Models",
    "Neighbour",
    "Neighbours",
    "NotAllowed",
    "Progress",
    "Ranked",
    "Ranking",
    "Receipt",
    "Row",
    "Shadow",
    "TooLarge",
    "TryAgain",
    "UnknownName",
    "aio",
    "connect",
    "training_set_from_files",
]
