"""Feast on Redis, filled from a CSV file of ready-made features."""

from pathlib import Path

import pandas as pd
from feast import Entity, FeatureService, FeatureStore, FeatureView, Field, FileSource, ValueType
from feast.types import Float64


def fill(values: str, redis_port: str) -> FeatureStore:
    repo = Path(values).parent / "feast"
    repo.mkdir()
    # The registry is cached and refreshed in the background, as Feast's docs advise for serving.
    (repo / "feature_store.yaml").write_text(f"""
project: benchmark
provider: local
registry:
  path: {repo}/registry.db
  cache_ttl_seconds: 3600
  cache_mode: thread
online_store:
  type: redis
  connection_string: 127.0.0.1:{redis_port}
entity_key_serialization_version: 3
""")

    rows = pd.read_csv(values).assign(event_timestamp=pd.Timestamp.now(tz="UTC"))
    rows.head().to_parquet(repo / "rows.parquet")
    card = Entity(name="card", value_type=ValueType.INT64)
    view = FeatureView(
        name="card_features",
        entities=[card],
        schema=[Field(name=name, dtype=Float64) for name in rows.columns[1:-1]],
        source=FileSource(path=str(repo / "rows.parquet"), timestamp_field="event_timestamp"),
    )
    store = FeatureStore(repo_path=str(repo))
    store.apply([card, view, FeatureService(name="cards", features=[view])])
    store.write_to_online_store(view.name, rows)
    return store
