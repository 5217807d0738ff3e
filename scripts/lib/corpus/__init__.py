"""Holding a folder of other people's Parquet files against what other readers make of them."""
