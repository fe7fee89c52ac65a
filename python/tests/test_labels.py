"""The catalog, scores, labels, quality and backtests. The history was decided by the pipeline's one rule."""

from datetime import timedelta

import numpy as np
import pytest

import freshet
from conftest import NOW, until

END = NOW - timedelta(seconds=1)


@pytest.fixture(scope="module")
def labelled(client, payments):
    labels = payments[["id", "fraud"]].rename(columns={"fraud": "label"}).assign(known_at=NOW)
    assert client.append_labels("risk", labels) == len(payments)
    until(lambda: len(client.scores("risk", end=END, labelled=True, limit=10_000)) == len(payments))
    return client


def test_the_catalog(client):
    catalog = client.catalog().set_index("name")
    assert catalog.type[["count_7d", "taste", "credit"]].tolist() == ["int64", "vector[3]", "decimal"]
    assert catalog.scorers["usual_7d"] == ["risk"]


def test_scores_by_search_and_in_bulk(labelled, payments):
    own = payments[payments.card == 9][::-1]
    found = labelled.scores("risk", keys={"card": 9}, end=END)
    assert found.id.tolist() == own.id.tolist()
    assert found.event_time.tolist() == own["at"].tolist()
    assert found.count_7d.tolist() == list(range(len(own), 0, -1))
    assert found.label.tolist() == own.fraud.tolist()
    assert found.decision.tolist() == np.where(own.amount > 900, "DECLINE", "APPROVE").tolist()
    assert labelled.scores("risk", id=-1).empty
    with pytest.raises(freshet.BadInput, match="empty"):
        labelled.scores("risk", keys={"card": None})

    logged = labelled.training_set("risk", from_scores=True, labels=True, end=END)
    assert (logged.id.tolist(), logged.label.tolist()) == (payments.id.tolist(), payments.fraud.tolist())
    assert logged.count_7d.tolist() == (payments.groupby("card").cumcount() + 1).tolist()


def test_labels_as_they_stood(client):
    early, late = NOW - timedelta(days=2), NOW - timedelta(days=1)
    given = [(1, 0, early), (2, 1, early), (1, 1, late), (1, 1, late), (2, "unknown", late)]
    client.append_labels("mixed", [{"id": id, "label": label, "known_at": at} for id, label, at in given])
    assert client.labels("mixed", as_of=early).values.tolist() == [[1, 0, early], [2, 1, early]]
    assert client.labels("mixed").values.tolist() == [[1, 1, late]]


def test_quality_and_a_backtest_equal_sums_over_the_history(labelled, payments):
    fraud, huge, large = payments.fraud == 1, payments.amount > 900, payments.amount > 700
    quality = labelled.quality("risk", amount="amount").set_index("group")
    assert quality.precision["all"] == pytest.approx((fraud & huge).sum() / huge.sum())
    assert quality.missed["all"] == pytest.approx(payments.amount[fraud & ~huge].sum())
    days = labelled.quality("risk", by_day=True).query("group == 'all'").set_index("day").positives
    assert days.to_dict() == payments.groupby(payments["at"].dt.date).fraud.sum().to_dict()

    policy = labelled.policy("risk")
    policy["rules"].append({"name": "large", "when": "amount > 700", "decision": "DECLINE", "shadow": True})
    backtest = labelled.backtest("risk", policy, amount="amount", end=END)
    rule = backtest.rules.set_index("rule").loc["large"]
    assert (backtest.events, rule.fired, rule.positives) == (len(payments), large.sum(), (large & fraud).sum())

    assert labelled.set_policy("risk", policy, why="a trial")["version"] == policy["version"] + 1
    with pytest.raises(freshet.BadInput, match="version"):
        labelled.set_policy("risk", policy | {"otherwise": "PASS"})
