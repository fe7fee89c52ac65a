"""Serves a CSV file of ready-made features from Feast on Redis. Arguments: the file, Redis's port, the port to serve on."""

import os
import sys
from pathlib import Path

from feast_store import fill

values, redis_port, port = sys.argv[1:]
repo = fill(values, redis_port).repo_path

feast = str(Path(sys.executable).with_name("feast"))
os.execv(
    feast,
    [
        feast,
        "--chdir",
        str(repo),
        "serve",
        "--host",
        "127.0.0.1",
        "--port",
        port,
        "--workers",
        "2",
        "--no-access-log",
        "--registry_ttl_sec",
        "3600",
    ],
)
