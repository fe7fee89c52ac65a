from datetime import timedelta

import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from skl2onnx import to_onnx
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import freshet
from conftest import NOW

IN_ORDER = ["amount", "count_7d", "usual_7d"]
SHUFFLED = ["usual_7d", "amount", "count_7d"]
EVENT = {"id": 20_000, "at": NOW, "card": 4, "amount": 801.5, "shop": "bar"}


def labelled(client, service, payments):
    return client.training_set(service, end=NOW - timedelta(seconds=1)).merge(payments[["id", "fraud"]], on="id")


@pytest.fixture(scope="module")
def rows(client, payments):
    return labelled(client, "risk", payments)


def frame_of(features, columns):
    return pd.DataFrame([dict(features)])[columns]


def boosted():
    return xgboost.XGBClassifier(n_estimators=8, max_depth=3, n_jobs=1)


def light():
    return lightgbm.LGBMClassifier(n_estimators=8, verbose=-1, n_jobs=1)


@pytest.mark.parametrize(
    ("model", "columns"),
    [
        (boosted(), IN_ORDER),
        (boosted(), SHUFFLED),
        (light(), SHUFFLED),
        (make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression()), SHUFFLED),
        (make_pipeline(SimpleImputer(), boosted()), SHUFFLED),
        (make_pipeline(SimpleImputer(), light()), IN_ORDER),
        (RandomForestClassifier(5, max_depth=4, random_state=0), ["count_7d", "amount"]),
        (LogisticRegression(), ["amount"]),
    ],
)
def test_a_fitted_model_scores_on_the_server_as_in_python(client, rows, model, columns):
    model.fit(rows[columns], rows.fraud)

    models = client.deploy("risk", model, rows)

    assert models.checked >= 2000
    assert models.shadow.startswith(f"{type(model).__name__}.onnx@")
    decision = client.score("risk", EVENT)
    assert decision.shadow.model == models.shadow
    right = model.predict_proba(frame_of(decision.features, columns))[0, 1]
    assert decision.shadow.score == pytest.approx(right, abs=1e-5)


def test_boosters_regressors_early_stopping_and_a_model_without_names(client, rows):
    features, labels = rows[SHUFFLED], rows.fraud
    stopped = xgboost.XGBClassifier(n_estimators=60, learning_rate=1, early_stopping_rounds=3, n_jobs=1)
    stopped.fit(features[:3000], labels[:3000], eval_set=[(features[3000:], labels[3000:])], verbose=False)
    for model in (
        stopped,
        xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(features, labels), 5),
        lightgbm.train({"objective": "binary", "verbose": -1, "num_threads": 1}, lightgbm.Dataset(features, labels), 5),
        xgboost.XGBRegressor(n_estimators=5, n_jobs=1).fit(features, labels),
        LinearRegression().fit(rows[["count_7d", "amount"]], labels),
    ):
        assert client.deploy("risk", model, pl.from_pandas(rows)).checked >= 2000

    nameless = boosted().fit(features.to_numpy("float32", na_value=np.nan), labels)
    with pytest.raises(freshet.BadInput, match="give `columns`"):
        client.deploy("risk", nameless, rows)
    assert client.deploy("risk", nameless, rows, columns=SHUFFLED).checked >= 2000


def test_text_and_embeddings(client, payments, profiles):
    rows = labelled(client, "mixed", payments)
    flat = rows.join(pd.DataFrame(rows.taste.tolist()).add_prefix("taste_"))
    columns = ["taste_2", "shop", "amount", "taste_0"]
    encoder = make_column_transformer((OneHotEncoder(), ["shop"]), (StandardScaler(), ["taste_2", "amount", "taste_0"]))
    model = make_pipeline(encoder, LogisticRegression()).fit(flat[columns], rows.fraud)

    with pytest.raises(freshet.BadInput, match="live=True"):
        client.deploy("mixed", model, rows)
    client.deploy("mixed", model, rows, live=True)

    given = pd.DataFrame([EVENT | {f"taste_{place}": value for place, value in enumerate(profiles[4]["taste"])}])
    decision = client.score("mixed", EVENT, explain=True)
    assert decision.score == pytest.approx(model.predict_proba(given[columns])[0, 1], abs=1e-5)
    assert decision.baseline + sum(decision.contributions.values()) == pytest.approx(decision.score)


def test_an_onnx_file(client, rows, tmp_path):
    columns = ["count_7d", "amount"]
    model = LogisticRegression().fit(rows[columns].to_numpy("float32"), rows.fraud)
    path = tmp_path / "plain.onnx"
    path.write_bytes(to_onnx(model, np.zeros((1, 2), "float32")).SerializeToString())
    right = model.predict_proba(rows[columns].to_numpy("float32"))[:, 1]

    assert client.deploy("risk", path, rows[columns]).shadow.startswith("plain.onnx@")
    decision = client.score("risk", EVENT)
    assert decision.shadow.score == pytest.approx(
        model.predict_proba(frame_of(decision.features, columns).to_numpy())[0, 1], abs=1e-5
    )
    with pytest.raises(freshet.BadInput, match="takes 2 columns"):
        client.deploy("risk", path, rows)
    with pytest.raises(freshet.BadInput, match="scores differ"):
        client.deploy("risk", path, rows, columns=columns[::-1], expected=right)
    with pytest.raises(freshet.BadInput, match="not an ONNX file"):
        client.deploy("risk", b"a pickle", rows)


def test_a_model_that_fails_changes_nothing(client, rows):
    before = client.models("risk")
    known = ["amount", "count_7d"]
    # The converter gives this one other probabilities than scikit-learn does.
    with pytest.raises(
        freshet.BadInput, match=r"nothing has changed: \d+ of 20\d\d scores differ.*\(row \d+: expected"
    ):
        client.deploy("risk", LinearDiscriminantAnalysis().fit(rows[known], rows.fraud), rows)
    misnamed = rows.rename(columns={"amount": "amont"})
    with pytest.raises(freshet.BadInput, match="'amont'.*did you mean 'amount'"):
        client.deploy("risk", LogisticRegression().fit(misnamed[["amont"]], rows.fraud), misnamed)
    with pytest.raises(freshet.BadInput, match="no column 'count_7d'"):
        client.deploy("risk", LogisticRegression().fit(rows[known], rows.fraud), rows[["amount"]])
    categorical = rows[known].astype({"count_7d": int}).astype({"count_7d": "category"})
    with pytest.raises(freshet.BadInput, match="OneHotEncoder"):
        client.deploy("risk", light().fit(categorical, rows.fraud), rows)
    assert client.models("risk") == before


def test_the_check_has_the_rare_rows_that_lack_a_feature(client, rows):
    """The converter loses where a forest sends NaN."""
    rare = rows[["amount", "count_7d"]].copy()
    rare.loc[[1, 2, 4, 5], "amount"] = np.nan
    forest = RandomForestClassifier(5, random_state=0).fit(rare, rare.amount.isna() | (rare.amount < 100))
    with pytest.raises(freshet.BadInput, match="4 of 2004 scores differ"):
        client.deploy("risk", forest, rare)


def test_a_share_then_live_then_back(client, rows):
    first = client.deploy("risk", LogisticRegression().fit(rows[["amount"]], rows.fraud), rows, live=True).live
    second = client.deploy("risk", boosted().fit(rows[IN_ORDER], rows.fraud), rows, share=0.3).shadow

    deciding = client.score("risk", pd.DataFrame([EVENT | {"card": card} for card in range(200)])).model
    assert set(deciding) == {first, second}
    assert 0.2 < (deciding == second).mean() < 0.4
    assert client.promote("risk").live == second
    assert "rollout" not in client.policy("risk")
    assert client.roll_back("risk").live == first


def test_a_ranker(client, profiles):
    cards = pd.DataFrame({"card": range(20), "note": "mine"}, index=range(100, 120))
    rows = client.features(["count_7d", "taste"], cards)
    flat = pd.DataFrame(rows.taste.tolist()).add_prefix("taste_")
    client.deploy("similar", LinearRegression().fit(flat, flat.taste_1), rows, live=True)

    best = client.rank("similar", {}, cards, top=3)
    assert best.score.tolist() == pytest.approx(
        sorted((one["taste"][1] for one in profiles[:20]), reverse=True)[:3], abs=1e-5
    )
    assert (best.index == best.card + 100).all()
    assert list(best)[:4] == ["card", "note", "score", "model"]
    assert [one.candidate for one in client.rank("similar", {}, cards.to_dict("records"), top=3).ranked] == best[
        ["card", "note"]
    ].to_dict("records")
