import threading
from datetime import UTC, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import freshet
from conftest import CARDS, COMMAND, NOW, PIPELINE, expected, until

END = NOW - timedelta(seconds=1)


@pytest.fixture(scope="module")
def rows(payments):
    """Out of order, with a repeat, a key that is null, and times just at and before an event."""
    picked = payments.sample(300, random_state=1)
    frame = pd.DataFrame(
        {
            "Card": picked.card.astype("Int64"),
            "Event Timestamp": (picked["at"] - pd.to_timedelta(picked.id % 2, "ms")).dt.tz_convert("America/Lima"),
            "label": pd.Categorical(picked.shop),
            "extra": [object()] * 300,
        }
    )
    frame.iloc[0, 0] = pd.NA
    return pd.concat([frame, frame.iloc[5:6]])


def check(result, rows, payments):
    pd.testing.assert_frame_equal(result.iloc[:, :4], rows)
    assert result.iloc[0, 4:].isna().all()
    right = [expected(payments, card, at) for card, at in zip(rows.Card[1:], rows["Event Timestamp"][1:], strict=True)]
    assert result.count_7d[1:].tolist() == [count for count, _ in right]
    np.testing.assert_allclose(result.usual_7d[1:], np.array([mean for _, mean in right], float))


def test_rows_keep_their_order_and_columns_and_see_nothing_later(client, rows, payments):
    seen = []
    check(client.training_set("card", rows, progress=seen.append), rows, payments)
    assert freshet.Progress("Features", 301, 301, "rows") in seen
    assert list(client.training_set("card", rows.iloc[:0])) == [*rows, "count_7d", "usual_7d"]


def test_the_same_from_files_and_frames(rows, payments, tmp_path):
    payments[:3000].to_csv(tmp_path / "first.csv", sep=";", index=False)
    inputs = {"payments": [payments[3000:], tmp_path / "first.csv"]}
    check(
        freshet.training_set_from_files("card", rows, pipeline=PIPELINE, inputs=inputs, command=COMMAND), rows, payments
    )
    with pytest.raises(freshet.BadInput, match="absent.csv"):
        freshet.training_set_from_files("risk", pipeline=PIPELINE, inputs={"payments": "absent.csv"}, command=COMMAND)


def test_a_row_for_each_event_of_a_period(client, payments):
    start = payments["at"][100]
    result = client.training_set("risk", start=start, end=END)

    by_card = payments.groupby("card").amount
    counts = by_card.cumcount()
    assert result.id.tolist() == payments.id[100:].tolist()
    assert result["at"].tolist() == payments["at"][100:].tolist()
    assert result.count_7d.tolist() == (counts + 1)[100:].tolist()
    np.testing.assert_allclose(result.usual_7d, ((by_card.cumsum() - payments.amount) / counts)[100:])


def test_batches_line_up_with_their_rows_and_leaving_them_frees_the_instance(client, payments):
    many = pa.table({"card": np.arange(300_000) % CARDS, "at": pa.repeat(END, 300_000), "place": np.arange(300_000)})
    right = np.array([expected(payments, card, END)[0] for card in range(CARDS)])
    batches = list(client.training_batches("card", many[:10_000]))
    assert len(batches) > 1
    whole = pa.concat_tables(batches)
    assert whole["place"].to_pylist() == list(range(10_000))
    assert (whole["count_7d"].to_numpy() == right[whole["card"].to_numpy()]).all()

    # The first holds the instance's one turn while the second waits for it, and reads go on.
    waiting, results = threading.Event(), []
    second = threading.Thread(
        target=lambda: results.append(
            client.training_set("card", many[:3], progress=lambda now: now.phase == "Waiting" and waiting.set())
        )
    )

    def interrupt(_):
        second.start()
        assert waiting.wait(60)
        assert client.features("card", {"card": 1}, as_of=END)["count_7d"] == right[1]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.training_set("card", many, progress=interrupt)
    assert until(lambda: results)[0]["count_7d"].to_pylist() == right[:3].tolist()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"card": [1]}, {}, "none of the columns.*time_column"),
        ({"kard": [1], "at": [NOW]}, {}, r"need the keys \[card\]"),
        ({"card": [1, 2], "at": [NOW, None]}, {}, "row 2 of 2: it has no time"),
        ({"card": [1, "x"], "at": NOW}, {}, "row 2 of 2.*card"),
        ({"card": [1], "at": NOW, "time": END}, {}, "several times"),
        ({"card": [1], "at": NOW}, {"labels": True}, "no period, labels or scores"),
    ],
)
def test_bad_rows_stop_it_with_the_cause(client, columns, options, message):
    with pytest.raises(freshet.BadInput, match=message):
        client.training_set("card", pd.DataFrame(columns), **options)


def test_a_time_without_a_zone_is_in_that_of_the_sources_or_refused(client):
    noon = (NOW - timedelta(days=1)).astimezone(ZoneInfo("Asia/Tokyo"))
    naive, hour = noon.replace(tzinfo=None), timedelta(hours=1)
    visits = pd.DataFrame({"at": [naive, (noon + 2 * hour).astimezone(UTC)], "page": "zoned", "seconds": [1, 10]})
    rows = pd.DataFrame({"page": "zoned", "card": 1, "at": [naive - hour, naive + hour, naive + 3 * hour]})
    client.append("visits", visits)

    assert client.training_set("page", rows).seconds_7d.tolist() == [0, 1, 11]
    files = {"pipeline": PIPELINE, "inputs": {"visits": visits.assign(note=["7", 7])}, "command": COMMAND}
    assert freshet.training_set_from_files("page", rows, **files).seconds_7d.tolist() == [0, 1, 11]
    with pytest.raises(freshet.BadInput, match="no zone"):
        client.training_set("two_zones", rows)


def test_limits_and_deadlines(client):
    with pytest.raises(freshet.TooLarge, match="limit is 10000000"):
        client.training_set("card", pa.table({"card": pa.nulls(10_000_001)}))
    with pytest.raises(freshet.TryAgain):
        client.training_set("risk", timeout=0.001)
    with pytest.raises(freshet.UnknownName, match="risk"):
        client.training_set("rsk")


def test_a_field_that_the_rows_lack_draws_a_warning(client):
    with pytest.warns(freshet.FreshetWarning, match="no column 'amount'"):
        result = client.training_set("risk", pd.DataFrame({"card": [1], "when": NOW}), time_column="when")
    assert result.amount.isna().all()
