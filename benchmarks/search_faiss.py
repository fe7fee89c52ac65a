"""The rival of the group `nearest`: faiss's HNSW in process, with all cores and all queries in one batch.

Arguments: the images' folder, the file of true neighbours, which it writes if there is none, and `floats` or `bytes`.
It prints its rate with the least efSearch that reaches the recall.
"""

import gzip
import statistics
import sys
import time
from pathlib import Path

import faiss
import numpy as np

TOP = 10
RECALL = 0.95
ROUNDS = 5
LINKS = 16


def images(path):
    pixels = np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=16)
    return pixels.reshape(-1, 784).astype(np.float32)


def recall_of(found, truth):
    return (found[:, :, None] == truth[:, None, :]).any(axis=2).mean()


def rate_of(index, queries):
    start = time.perf_counter()
    index.search(queries, TOP)
    return len(queries) / (time.perf_counter() - start)


def index_of(rows, storage):
    # Pixels are whole numbers below 256, so bytes lose nothing.
    index = (
        faiss.IndexHNSWSQ(rows.shape[1], faiss.ScalarQuantizer.QT_8bit_direct, LINKS)
        if storage == "bytes"
        else faiss.IndexHNSWFlat(rows.shape[1], LINKS)
    )
    index.hnsw.efConstruction = 200
    index.train(rows)
    index.add(rows)
    return index


def main(folder, truth_file, storage):
    rows = images(Path(folder, "train-images-idx3-ubyte.gz"))
    queries = images(Path(folder, "t10k-images-idx3-ubyte.gz"))
    if not Path(truth_file).exists():
        faiss.knn(queries, rows, TOP)[1].astype(">i4").tofile(truth_file)
    truth = np.fromfile(truth_file, ">i4").reshape(-1, TOP)
    index = index_of(rows, storage)
    for breadth in range(1, 64):
        index.hnsw.efSearch = breadth
        recall = recall_of(index.search(queries, TOP)[1], truth)
        if recall >= RECALL:
            rate = statistics.median(rate_of(index, queries) for _ in range(ROUNDS))
            print(f"rate {rate:.0f} faiss {faiss.__version__} on {storage}, efSearch {breadth}, recall {recall:.3f}")
            sys.stdout.flush()
            # The benchmark reads the lines of a running process, and then ends it.
            sys.stdin.read()
            return
    raise SystemExit("it never reaches the recall")


if __name__ == "__main__":
    main(*sys.argv[1:])
