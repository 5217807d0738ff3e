"""Writing encrypted files with pyarrow, directly or through a toy KMS that a command stands for."""
import json
import random
import sys

from support.needs import need_module

pa = need_module("pyarrow")
pq = need_module("pyarrow.parquet")
pe = need_module("pyarrow.parquet.encryption")

KEY = "0123456789abcdef"
SECRET = b"classified"

# It logs each run beside itself, and holds every master key but those named in its arguments.
UNWRAP = """
import json, pathlib, sys
material = json.load(sys.stdin)
with pathlib.Path(sys.argv[0]).with_suffix(".log").open("a") as log:
    print(material["masterKeyID"], file=log)
if material["masterKeyID"] in sys.argv[1:]:
    sys.exit(3)
print("hex:" + material.get("wrappedKEK", material["wrappedDEK"])[::-1])
"""


class Kms(pe.KmsClient):
    def __init__(self, _):
        pe.KmsClient.__init__(self)

    def wrap_key(self, key, _):
        return key.hex()[::-1]


def people(rows=3000):
    rng = random.Random(1)
    return pa.table({
        "id": range(rows),
        "ssn": [f"{SECRET.decode()}-{rng.randrange(10 ** 9):09}" for _ in range(rows)],
        "pay": [None if n % 7 == 0 else rng.random() for n in range(rows)],
        "tags": [["a", "b", "c"][:n % 4] for n in range(rows)]})


def rows_of(jsonl):
    return [json.loads(line) for line in jsonl.splitlines()]


def write_direct(table, path, key=KEY, layout=None, **how):
    properties = pe.create_encryption_properties(key.encode(), **how)
    pq.write_table(table, path, encryption_properties=properties, **(layout or {}))
    return path


def write_wrapped(table, *paths, **how):
    """As one job would, so the files share their KEKs. `id` is not encrypted."""
    settings = pe.EncryptionConfiguration(
        footer_key="kf", column_keys={"pii": ["ssn", "tags.list.element"], "payroll": ["pay"]},
        **how)
    factory = pe.CryptoFactory(Kms)
    for path in paths:
        path.parent.mkdir(parents=True, exist_ok=True)
        properties = factory.file_encryption_properties(pe.KmsConnectionConfig(), settings, path)
        pq.write_table(table, path, encryption_properties=properties, row_group_size=1000,
                       max_rows_per_page=100, write_page_index=True)
    return paths[0]


def data_keys(path):
    """Those of a file with single wrapping and a plaintext footer, by master key, in hex."""
    decoder, text = json.JSONDecoder(), path.read_bytes().decode("latin-1")
    starts = [at for at in range(len(text)) if text.startswith('{"', at)]
    found = {}
    for at in starts:
        try:
            material, _ = decoder.raw_decode(text, at)
            found.setdefault(material["masterKeyID"], material["wrappedDEK"][::-1])
        except (ValueError, KeyError):
            continue
    return found


class Keys:
    """Makes the options that give keys."""

    def __init__(self, folder):
        self.folder = folder

    def file(self, text=f"footer = text:{KEY}\n"):
        (self.folder / "keys").write_bytes(text if isinstance(text, bytes) else text.encode())
        return f"key_file={self.folder}/keys"

    def command(self, *refused, script=UNWRAP):
        (self.folder / "unwrap.py").write_text(script)
        return f"key_command={sys.executable} -IS {self.folder}/unwrap.py {' '.join(refused)}"

    def runs(self):
        return sorted((self.folder / "unwrap.log").read_text().split())
