import pandas as pd
import pytest

import freshet
from conftest import CARDS, NOW, Server, expected, until
from freshet import _routing
from freshet.v1 import freshet_pb2 as pb


def test_the_hash_is_kafkas():
    """The cases are those of Kafka's UtilsTest."""
    cases = {b"21": -973932308, b"foobar": -790332482, b"a-little-bit-long-string": -985981536, b"abc": 479470107}
    assert {data: _routing.murmur2(data) for data in cases} == {data: n % 2**32 for data, n in cases.items()}


def test_calls_go_to_owners_and_outlive_one(server, client, payments):
    right = [expected(payments, card, NOW)[0] for card in range(CARDS)]
    cards = pd.DataFrame({"card": range(CARDS)})
    broker = (server.folder / "one/kafka.address").read_text().strip()

    def replicas():
        status = client._connection.call(_routing.Call("Freshet.GetStatus", pb.GetStatusRequest()), 10)
        return {
            (one.address, copy.role) for one in status.instances for copy in one.replicas if copy.HasField("lag_ms")
        }

    with Server(server.folder, "two", f"--bootstrap-servers={broker}") as second:
        until(lambda: len(replicas()) == 4)
        with freshet.connect(second.address, **server.options) as other:
            router = other._connection.router

            def owners():
                assert other.features("card", cards, as_of=NOW).count_7d.tolist() == right
                keys = [pb.Fields(fields={"Card": pb.Value(integer=card)}) for card in range(CARDS)]
                return [router._owner_of(_routing.Call("", None, True, "service card", key)) for key in keys]

            until(lambda: set(owners()) == {server.address, second.address})
            owned = [owner == second.address for owner in owners()]
            second.process.kill()
            second.process.wait()

            # Without a standby, just the keys that the client takes for the dead one's are unknown.
            strict = client.features("card", cards, as_of=NOW, max_lag=0, allow_unavailable=True)
            assert [statuses.get("count_7d") == "UNAVAILABLE" for statuses in strict.statuses] == owned
            assert strict.count_7d.isna().tolist() == owned
            with pytest.raises(freshet.TryAgain, match="allow_unavailable"):
                client.features("card", cards, max_lag=0)
            with pytest.raises(freshet.TryAgain, match="count_7d"):
                client.features("card", {"card": owned.index(True)}, max_lag=0).get("count_7d")

            # It was given only the address of the dead one.
            rows = [other.features("card", {"card": card}, as_of=NOW) for card in range(CARDS)]
            assert [row["count_7d"] for row in rows] == right
            assert any(row.stale for row in rows)
