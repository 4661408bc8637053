"""Saves a CSV table as Parquet, and prints the best time of the peers' Polars pipeline on that file.

Usage: polars_parquet.py PEERS_FOLDER TABLE.csv TABLE.parquet
"""

import importlib
import sys
from unittest import mock

if __name__ == "__main__":
    folder, text, typed = sys.argv[1:]
    sys.path.insert(0, folder)
    peers, polars = importlib.import_module("peers"), importlib.import_module("polars")
    polars.read_csv(text, null_values=peers.MISSING, schema=peers.known_schema(text)).write_parquet(typed)
    with mock.patch.object(polars, "read_csv", lambda *_, **__: polars.read_parquet(typed)):
        print(peers.best(lambda: peers.table_polars(text)))
