"""Files of public test suites that must be refused, or that the peers get wrong."""
from pathlib import Path
from typing import Callable

from textmodel.formats import Table

# What the error must say.
REFUSALS = {
    "datapage_v1-corrupt-checksum.parquet": "CRC|checksum",
    "rle-dict-uncompressed-corrupt-checksum.parquet": "CRC|checksum",
    "large_string_map.brotli.parquet": "max_page",
    "uniform_encryption.parquet.encrypted": "encrypt",
    "encrypt_columns_plaintext_footer.parquet.encrypted": "encrypt",
}

# The reference reader's errors in cases.json, and what ours must say for each.
VARIANT_ERRORS = {
    "Invalid variant, conflicting value and typed_value": "variant.*typed_value",
    "Invalid variant, non-object value with shredded fields": "variant.*object",
    "Unsupported shredded value type: INTEGER(32,false)": "variant.*uint32",
    "Unsupported shredded value type: optional fixed_len_byte_array(4) typed_value":
        "variant.*fixed",
}

CORRECTIONS: dict[str, Callable[[Path], Table]] = {}
