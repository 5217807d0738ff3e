"""Parquet files made byte by byte, for claims that no writer would make.

A Thrift struct is a dict from field number, as in parquet.thrift, to an int (i32), a Long, bytes,
a list or another struct.
"""
import struct

INT32, BYTE_ARRAY, FIXED = 1, 6, 7
REQUIRED, OPTIONAL, REPEATED = range(3)
PLAIN, RLE, DELTA_BINARY_PACKED, DELTA_LENGTH_BYTE_ARRAY, RLE_DICTIONARY = 0, 3, 5, 6, 8
CODECS = {"none": 0, "snappy": 1, "gzip": 2, "brotli": 4, "lz4": 5, "zstd": 6, "lz4_raw": 7}


class Long(int):
    pass


THRIFT_TYPES = {bool: 1, int: 5, Long: 6, bytes: 8, list: 9, dict: 12}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def thrift(value):
    if isinstance(value, bool):  # only as an element of a list
        return bytes([1 if value else 2])
    if isinstance(value, int):
        return varint(value << 1 ^ value >> 63)
    if isinstance(value, bytes):
        return varint(len(value)) + value
    if isinstance(value, list):
        return (bytes([0xF0 | THRIFT_TYPES[type(value[0])]]) + varint(len(value))
                + b"".join(map(thrift, value)))
    return b"".join(bytes([THRIFT_TYPES[type(item)]]) + thrift(number) + thrift(item)
                    for number, item in value.items()) + b"\0"


def leaf(physical=INT32, repetition=REQUIRED, width=None):
    return {1: physical, **({2: width} if width else {}), 3: repetition, 4: b"x"}


def group(children=1):
    return {3: REQUIRED, 4: b"g", 5: children}


def levels(*runs):
    """A v1 page's levels, from (count, level) pairs."""
    data = b"".join(varint(count << 1) + bytes([level]) for count, level in runs)
    return struct.pack("<I", len(data)) + data


def data_page(body, values=1, encoding=PLAIN, uncompressed=None):
    return thrift({1: 0, 2: uncompressed or len(body), 3: len(body),
                   5: {1: values, 2: encoding, 3: RLE, 4: RLE}}) + body


def dictionary_page(body, values):
    return thrift({1: 2, 2: len(body), 3: len(body), 7: {1: values, 2: PLAIN}}) + body


def wrap(pages, footer):
    return b"PAR1" + pages + footer + struct.pack("<I", len(footer)) + b"PAR1"


def page_index(pages):
    """An int32 column's two indexes, from each page's size, first row, minimum and maximum."""
    sizes, first_rows, *bounds = zip(*pages)
    least, most = ([struct.pack("<i", value) for value in side] for side in bounds)
    locations = [{1: Long(4 + sum(sizes[:page])), 2: sizes[page], 3: Long(row)}
                 for page, row in enumerate(first_rows)]
    return thrift({1: [False] * len(pages), 2: least, 3: most, 4: 0}), thrift({1: locations})


def file(pages=data_page(struct.pack("<i", 7)), schema=(leaf(),), rows=1, values=None, codec="none",
         groups=1, writer=None, index=None):
    """One column. With no arguments it is valid, and holds the number 7."""
    size = Long(len(pages))
    chunk = {2: Long(4), 3: {1: schema[-1][1], 2: [PLAIN], 3: [b"x"], 4: CODECS[codec],
                             5: Long(values or rows), 6: size, 7: size, 9: Long(4)}}
    if index:
        bounds, offsets = page_index(index)
        chunk |= {4: Long(4 + size + len(bounds)), 5: len(offsets),
                  6: Long(4 + size), 7: len(bounds)}
        pages += bounds + offsets
    row_group = {1: [chunk], 2: size, 3: Long(rows)}
    return wrap(pages, thrift({1: 1, 2: [{4: b"schema", 5: 1}, *schema], 3: Long(rows),
                               4: [row_group] * groups, **({6: writer} if writer else {})}))
