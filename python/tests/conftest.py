"""One real instance, with TLS and tokens, and a made-up history that the tests also work through by themselves."""

import os
import random
import re
import subprocess
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

import freshet

ROOT = Path(__file__).parents[2]
COMMAND = str(Path(os.environ.get("CHECKOUT", ROOT), "freshet"))
PIPELINE = Path(__file__).with_name("Bank.java")
ADMIN, READER = "admin-0123456789abcdef", "reader-0123456789abcdef"
NOW = datetime.now(UTC).replace(microsecond=0) - timedelta(minutes=5)
WEEK = timedelta(days=7)
CARDS = 60


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came to pass"
        time.sleep(0.1)
    return result


class Server:
    def __init__(self, folder, name, *options):
        self.folder = folder
        self.log = folder / f"{name}.log"
        arguments = f"serve --pipeline {PIPELINE} --name bank --data-dir {name} --http-port 0 --grpc-port 0"
        arguments += " --tokens-file tokens --tls-cert cert.pem --tls-key key.pem"
        with self.log.open("w") as log:
            self.process = subprocess.Popen([COMMAND, *arguments.split(), *options], cwd=folder, stdout=log, stderr=log)

    def __enter__(self):
        until(lambda: "Ready" in self.log.read_text() or self.process.poll() is not None, 300)
        assert self.process.poll() is None, self.log.read_text()
        self.address = re.search(r"gRPC at ([0-9.:]+)", self.log.read_text())[1]
        self.options = {"token": ADMIN, "tls": self.folder / "cert.pem", "timeout": 60}
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bank")
    (folder / "tokens").write_text(f"admin {ADMIN}\nread {READER}\n")
    certificate = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*certificate.split(), "-keyout=key.pem", "-out=cert.pem"], cwd=folder, check=True)
    with Server(folder, "one", "--broker-port=0") as started:
        yield started


@pytest.fixture(scope="session")
def payments():
    """Six days of them, no two at one time."""
    draw = random.Random(7)
    seconds = sorted(draw.sample(range(6 * 86_400), 6000), reverse=True)
    frame = pd.DataFrame(
        {
            "id": range(len(seconds)),
            "at": [NOW - timedelta(seconds=ago) for ago in seconds],
            "card": [draw.randrange(CARDS) for _ in seconds],
            "amount": [draw.randrange(100, 100_000) / 100 for _ in seconds],
            "shop": [draw.choice(["bar", "café", "=kiosk"]) for _ in seconds],
        }
    )
    noise = pd.Series([draw.gauss(0, 80) for _ in seconds])
    return frame.assign(fraud=(frame.amount + noise + 200 * (frame.shop == "bar") > 850).astype(int))


@pytest.fixture(scope="session")
def profiles():
    draw = random.Random(8)
    return [
        {
            "at": NOW - WEEK,
            "card": card,
            "city": ["Oslo", "Bern", "Riga"][card % 3],
            "taste": [draw.randrange(-64, 64) / 64 for _ in range(3)],
        }
        for card in range(CARDS)
    ]


@pytest.fixture(scope="session")
def client(server, payments, profiles):
    with freshet.connect(server.address, **server.options) as connected:
        whole = {"at": NOW, "card": 5000, "partner": 1, "credit": 1, "joined": NOW, "verified": True}
        connected.append("profiles", whole)
        for source, events in (("profiles", profiles), ("payments", payments)):
            connected.features(
                "mixed", [{"card": card} for card in range(CARDS)], after=connected.append(source, events)
            )
        yield connected


def expected(payments, card, at):
    """The count and the mean of a card's week."""
    own = payments[(payments.card == card) & (payments["at"] <= at) & (payments["at"] > at - WEEK)]
    return len(own), own.amount.mean() if len(own) else None


def pytest_collection_modifyitems(items):
    """The deployment is short of an instance after those of failover."""
    items.sort(key=lambda item: item.path.name == "test_failover.py")
