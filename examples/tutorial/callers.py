"""Stands for your applications: it pays and reads at the given addresses, until the file 'stop' appears.

Any failed call ends it. At last it checks the new feature, the scores and the decisions against its own sums.
"""

import random
import sys
import time
from pathlib import Path

import numpy
import pandas
from xgboost import Booster

import freshet

FORTNIGHT = 14 * 86_400_000

client = freshet.connect(*sys.argv[1:], timeout=60)
payments = pandas.read_csv("payments.csv").to_dict("records")
history = len(payments)
random.seed(2)
reads = 0
while not Path("stop").exists():
    now = int(time.time() * 1000)
    payments.append({"id": len(payments), "at": now, "card": random.randrange(300), "amount": random.randrange(5, 90)})
    receipt = client.append("payments", payments[-1])
    for _ in range(20):
        row = client.features("card", {"card": random.randrange(300)})
        assert row["count_1d"] is not None and "LAGGING" not in row.statuses.values(), row
        reads += 1
        time.sleep(0.005)

times = pandas.DataFrame(payments).query("@now - @FORTNIGHT < at <= @now")
cards = pandas.DataFrame({"card": range(300)})
read = client.features("card", cards, as_of=pandas.Timestamp(now, unit="ms"), after=receipt)
assert read["count_14d"].tolist() == times.groupby("card").size().tolist()
assert not any("count_14d" in statuses for statuses in read["statuses"])

start, deadline = pandas.Timestamp(payments[history]["at"], unit="ms"), time.time() + 60
while len(scores := client.training_set("shop", from_scores=True, start=start)) < len(payments) - history:
    assert time.time() < deadline, "some payments have no score"
assert scores["id"].tolist() == list(range(history, len(payments)))

model = Booster(model_file="model.json")
assert numpy.allclose(scores["score"], model.inplace_predict(scores[model.feature_names]), atol=1e-6)
declined = (scores["score"] >= 0.5) | (scores["count_1h"].astype(int) > 20)
reviewed = (scores["score"] >= 0.2) | (scores["amount"] > 3 * scores["usual_7d"])
assert scores["decision"].tolist() == numpy.select([declined, reviewed], ["DECLINE", "REVIEW"], "APPROVE").tolist()
print(f"{reads} reads, none failed. {len(scores)} payments, each decided once and as in Python. count_14d is right.")
