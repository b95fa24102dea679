"""The look-ups behind `kgpipe show` and `kgpipe explore`, on Parquet in place."""
