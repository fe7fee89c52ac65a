import asyncio
import socket
import subprocess
import sys
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import freshet
from conftest import CARDS, NOW, READER, expected

BIG = 2**63 - 1
JOINED = datetime(2024, 3, 31, 3, 30, 0, 123_000, ZoneInfo("Europe/Berlin"))
AWKWARD = pa.table(
    {
        "at": pa.array([NOW - timedelta(days=1)] * 3, pa.timestamp("ns", "Asia/Kolkata")),
        "card": [BIG, BIG - 1, -BIG],
        "partner": [BIG - 2, None, 2**53 + 1],
        "credit": [Decimal("12345678901234567890.123456789"), None, Decimal("0.1")],
        "joined": pa.array([JOINED, None, JOINED - timedelta(days=30_000)], pa.timestamp("us", "Europe/Berlin")),
        "city": ["=Zürich\n", None, ""],
        "verified": [False, None, True],
        "taste": pa.array([[0.1, -1e-30, 3e18], None, [1, 2, 3]], pa.list_(pa.float32(), 3)),
    }
)
VALUES = AWKWARD.column_names[2:]
KINDS = {
    "arrow": lambda table: table,
    "polars": pl.from_arrow,
    "pandas": lambda table: table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype()}.get),
}


def as_arrow(frame):
    return pa.Table.from_pandas(frame) if isinstance(frame, pd.DataFrame) else pa.table(frame)


def instants(table):
    """Equal instants in two zones can differ in Python, so times are compared in one."""
    return table.set_column(2, "joined", table["joined"].cast(pa.timestamp("us", "UTC"))).to_pylist()


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_values_make_the_round_trip_online_and_in_a_training_set(client, kind):
    shift = list(KINDS).index(kind) * 10
    cards = pa.array([card - shift if card > 0 else card + shift for card in AWKWARD["card"].to_pylist()])
    events = AWKWARD.set_column(1, "card", cards)
    receipt = client.append("profiles", KINDS[kind](events))
    keys = KINDS[kind](events.select(["card", "at"]))

    for frame in (client.features("profile", keys, after=receipt), client.training_set("profile", keys)):
        assert type(frame) is type(keys)
        table = as_arrow(frame.drop(columns="statuses", errors="ignore") if kind == "pandas" else frame)
        assert instants(table.select(VALUES)) == instants(events.select(VALUES))
        assert table.select(["card", "at"]).equals(as_arrow(keys))

    row = client.features("profile", {"card": BIG - shift})
    assert dict(row) == events.select(VALUES).to_pylist()[0]


def test_missing_is_never_zero_and_keeps_its_type_and_status(client):
    row = client.features("card", {"card": 9999})
    assert (row["count_7d"], row["usual_7d"], row.statuses["usual_7d"]) == (0, None, "MISSING")
    assert row.statuses["count_7d"] == "WARMING"

    table = client.features("profile", pa.table({"card": [9999]}))
    assert [str(table[name].type) for name in VALUES] == [
        "int64",
        "decimal128(38, 0)",
        "timestamp[ms, tz=UTC]",
        "string",
        "bool",
        "fixed_size_list<item: float>[3]",
    ]
    assert table.select(VALUES).to_pylist() == [dict.fromkeys(VALUES)]
    assert dict(table["statuses"][0].as_py()) == dict.fromkeys(VALUES, "MISSING")


def test_a_long_frame_comes_back_row_for_row_with_its_index_and_own_columns(client, payments):
    frame = pd.DataFrame({"Card": np.arange(4500) * 7 % (CARDS + 1), "note": [{1, 2}] * 4500, "count_7d": "mine"})
    frame.index = frame.index % 10
    at = NOW - timedelta(days=2)

    read = client.features("card", frame, as_of=at.isoformat())

    assert list(read) == ["Card", "note", "row_count_7d", "count_7d", "usual_7d", "statuses", "stale", "lag_ms"]
    pd.testing.assert_frame_equal(read.iloc[:, :2], frame.iloc[:, :2])
    right = {card: expected(payments, card, at) for card in range(CARDS + 1)}
    assert read.count_7d.tolist() == [right[card][0] for card in frame.Card]
    np.testing.assert_allclose(read.usual_7d, np.array([right[card][1] for card in frame.Card], float))
    assert len(client.features("card", frame.iloc[:0]).columns) == 8
    assert client.features(["count_7d"], frame.set_index("Card")[["note"]], as_of=at).count_7d.tolist()[:2] == [
        right[0][0],
        right[7][0],
    ]


def test_lists_counts_and_a_sum_past_64_bits(client, payments):
    own = payments[payments.card == 3]
    habits = client.features("habits", pd.DataFrame({"card": [3, 9999]}), as_of=NOW)
    assert habits.ids_7d.tolist() == [own.id.tolist()[:-3:-1], []]
    assert habits.visits_7d.tolist() == [own.shop.value_counts().to_dict(), {}]

    receipt = client.append("visits", [{"at": NOW, "page": "home", "seconds": BIG}] * 2)
    pages = client.features("page", pa.table({"page": ["other"] * 2500 + ["home"]}), after=receipt)
    assert pages["seconds_7d"].to_pylist() == [0] * 2500 + [2 * BIG]


def test_numpy_values_and_times_without_a_zone(client, payments):
    at = NOW - timedelta(days=1)
    naive = at.replace(tzinfo=None)
    for as_of in (naive, np.datetime64(naive, "ns"), pd.Timestamp(at).tz_convert("Asia/Tokyo"), str(naive)):
        row = client.features("risk", {"card": np.int64(5), "amount": np.float32(0.1)}, as_of=as_of)
        assert (row["amount"], row["count_7d"]) == (0.1, expected(payments, 5, at)[0])
    for missing in (None, np.nan, pd.NA, Decimal("NaN")):
        assert client.features("risk", {"card": 5, "amount": missing})["amount"] is None


def test_recorded_scores_count_each_other_and_a_retry_gets_the_first_answer(client):
    burst = pd.DataFrame(
        {"id": [10_001, 10_002, 10_003], "at": NOW, "card": 700, "amount": [10, 20, 950.0], "shop": "a"}
    )
    scored = client.score("risk", burst, record=True)
    assert scored.count_7d.tolist() == [1, 2, 3]
    assert scored.usual_7d.tolist()[1:] == [10, 15]
    assert scored.statuses[0]["usual_7d"] == "MISSING"
    assert (scored.decision[2], scored.reasons[2]) == ("DECLINE", ["huge"])
    assert list(scored)[:6] == ["id", "at", "card", "shop", "score", "decision"]

    assert client.score("risk", burst[:0]).dtypes[:-3].astype(str).tolist() == scored.dtypes[:-3].astype(str).tolist()

    again = client.score("risk", burst.iloc[1].to_dict(), record=True)
    assert (again.id, again.event_time, again.features["count_7d"]) == (10_002, NOW, 2)
    assert client.features("card", {"card": 700}, after=again.receipt)["count_7d"] >= 2


def test_nearest_equals_a_full_scan(client, profiles):
    vector = np.array([0.5, -1, 0.25], "float32")
    cosines = {
        one["card"]: np.dot(vector, one["taste"]) / np.linalg.norm(vector) / np.linalg.norm(one["taste"])
        for one in profiles
        if one["city"] != "Riga"
    }
    found = client.nearest("tastes", vector, top=4, where={"city": ["Oslo", "Bern"]}).neighbours
    assert [one.key["card"] for one in found] == sorted(cosines, key=cosines.get, reverse=True)[:4]
    assert found[0].score == pytest.approx(max(cosines.values()), abs=1e-6)


def test_asyncio_gives_the_same(server, client, payments):
    async def calls():
        async with freshet.aio.connect(server.address, **server.options) as other:
            rows = await asyncio.gather(*(other.features("card", {"card": card}, as_of=NOW) for card in range(CARDS)))
            event = {"id": 10_010, "at": NOW, "card": 701, "amount": 1, "shop": "a"}
            receipt = await other.append("payments", event)
            decision = await other.score("risk", event | {"id": 10_011}, after=receipt)
            frame = await other.features("card", pl.DataFrame({"card": [701]}))
            with pytest.raises(freshet.UnknownName, match="tastes"):
                await other.nearest("taste", [1, 0, 0])
            return rows, decision, frame

    rows, decision, frame = asyncio.run(calls())
    assert [row["count_7d"] for row in rows] == [expected(payments, card, NOW)[0] for card in range(CARDS)]
    assert (decision.features["count_7d"], frame["count_7d"][0]) == (2, 1)


@pytest.mark.parametrize(
    ("entities", "as_of", "message"),
    [
        ({"kard": 1}, None, "'card' is required"),
        (7, None, "expected a dict"),
        ([7], None, "expected a dict"),
        ({"card": object()}, None, "card"),
        ({"card": 2**64}, None, "card"),
        ({"card": float(2**53 + 2)}, None, "card"),
        ({"card": 1}, "yesterday", "not a time"),
        (pd.DataFrame({"card": [1] * 2000 + [2, None]}), None, "after the first 2000, entity 2 of 2"),
        (pd.DataFrame([[1, 2]], columns=["card", "card"]), None, "twice"),
    ],
)
def test_bad_input_names_its_cause(client, entities, as_of, message):
    with pytest.raises(freshet.BadInput, match=message):
        client.features("card", entities, as_of=as_of)


def test_one_bad_event_stops_them_all(client):
    good = {"id": 10_020, "at": NOW, "card": 702, "amount": 1, "shop": "a"}
    with pytest.raises(freshet.BadInput, match="event 2 of 2.*amount"):
        client.append("payments", [good, good | {"id": 10_021, "amount": "much"}])
    receipt = client.append("payments", good | {"id": 10_022})
    assert client.features("card", {"card": 702}, after=receipt)["count_7d"] == 1


def test_a_misspelt_column_draws_a_warning_before_anything_is_sent(client):
    with pytest.raises(freshet.FreshetWarning, match="'Partnr' is passed over.*'partner'"):
        client.append("profiles", pd.DataFrame({"at": [NOW], "card": 703, "Partnr": 1}))


def test_it_needs_none_of_its_extras(server, client, payments):
    program = f"""
import sys
class Bare:
    def find_spec(self, name, *_):
        if name in ("numpy", "pandas", "polars", "onnx", "sklearn"):
            raise ModuleNotFoundError(name, name=name)
sys.meta_path.insert(0, Bare())
import datetime, freshet, pyarrow
client = freshet.connect({server.address!r}, token={READER!r}, tls={str(server.options["tls"])!r})
rows = pyarrow.table({{"card": [2], "at": [{NOW!r}]}})
print(client.features("card", rows)["count_7d"][0], client.training_set("card", rows)["count_7d"][0])
client.catalog()
"""
    source = Path(freshet.__file__).parents[1]
    run = subprocess.run([sys.executable, "-c", program], cwd=source, capture_output=True, text=True, check=False)
    assert run.stdout.split() == [str(expected(payments, 2, NOW)[0])] * 2, run.stderr
    assert "this needs pandas, which comes with 'freshet[pandas]'" in run.stderr


def test_tokens_and_tls(server):
    with freshet.connect(server.address, **server.options | {"token": READER}) as reader:
        assert reader.features("card", {"card": 9999})["count_7d"] == 0
        with pytest.raises(freshet.NotAllowed):
            reader.append("payments", [])
    with freshet.connect(server.address, **server.options | {"token": ""}) as nobody, pytest.raises(freshet.NotAllowed):
        nobody.training_set("risk")
    with freshet.connect(server.address) as plain, pytest.raises(freshet.TryAgain, match="TLS"):
        plain.features("card", {"card": 1})
    with pytest.raises(freshet.BadInput, match="gRPC address"):
        freshet.connect("http://127.0.0.1:8080")


def test_an_instance_that_hangs_costs_part_of_the_deadline_and_an_unsafe_append_is_not_repeated(server, client):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        hung = f"127.0.0.1:{silent.getsockname()[1]}"
        with freshet.connect(hung, timeout=0.3) as alone, pytest.raises(freshet.TryAgain, match=hung):
            alone.features("card", {"card": 1})

        with freshet.connect([hung, server.address], **server.options | {"timeout": 3}) as both:
            assert [both.features("card", {"card": 9999})["count_7d"] for _ in range(3)] == [0, 0, 0]

        fresh = freshet.connect(hung, server.address, **server.options | {"timeout": 1})
        with fresh, pytest.raises(freshet.TryAgain, match=hung):
            fresh.append("visits", {"at": NOW, "page": "once", "seconds": 1})
    receipt = client.append("visits", {"at": NOW, "page": "once", "seconds": 10})
    assert client.features("page", {"page": "once"}, after=receipt)["seconds_7d"] == 10
