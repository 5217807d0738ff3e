"""Run by pyiceberg's Python: fills a REST catalog, and prints the rows that it then reads."""
import json
import sys

import pyarrow as pa
from pyiceberg.catalog.rest import RestCatalog

uri, prefix, endpoint, key, secret = sys.argv[1:]
catalog = RestCatalog("weed", uri=uri, prefix=prefix, **{
    "s3.endpoint": endpoint, "s3.region": "us-east-1",
    "s3.access-key-id": key, "s3.secret-access-key": secret})
schema = pa.schema([("id", pa.int64()), ("city", pa.string())])


def rows(*ids):
    return pa.table([ids, [f"city {id % 2}" for id in ids]], schema=schema)


catalog.create_namespace("sales")
catalog.create_namespace(("sales", "eu"))
catalog.create_table("sales.empty", schema)
orders = catalog.create_table("sales.orders", schema)
orders.append(rows(1, 2, 3))
orders.append(rows(4, 5))
orders.delete("id = 2")
catalog.create_table("sales.eu.returns", schema).append(rows(7))
print(json.dumps({
    name: catalog.load_table(name.replace("/", ".")).scan().to_arrow().sort_by("id").to_pylist()
    for name in ("sales/empty", "sales/orders", "sales/eu/returns")}))
