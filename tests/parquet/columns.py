"""The columns that each writer stores. A value is a function of an integer seed."""

import hashlib
import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Context, Decimal

import pyarrow as pa


@dataclass(frozen=True)
class DuckdbColumn:
    name: str
    expression: str  # of the seed `i`, and of `h`, a signed 64-bit hash of it
    special_values: tuple[str, ...] = ()  # for the seeds 0, 1, ...
    has_probe: bool = False  # parquet_bloom_probe uses the filter for this type
    path: str = ""  # of the leaf, if it is nested
    accessor: str = ""  # selects that leaf in SQL


FLOAT_SPECIALS = ("'-0.0'", "'nan'", "'-nan'", "'inf'", "'-inf'", "'1e-45'", "'3.4028235e38'")
TIMESTAMP_SPECIALS = ("'infinity'", "'-infinity'", "'1969-12-31 23:59:59'", "'2000-02-29'")
TIMESTAMP = "make_timestamp(h % 100000000000000000)"  # from 1200 BC to 5100 AD

DUCKDB_COLUMNS = {
    "TINYINT": DuckdbColumn("int8", "i % 256 - 128", has_probe=True),
    "UTINYINT": DuckdbColumn("uint8", "255 - i % 256", has_probe=True),
    "SMALLINT": DuckdbColumn("int16", "h % 32768", ("-32768", "32767"), True),
    "USMALLINT": DuckdbColumn("uint16", "h & 65535", ("65535",), True),
    "INTEGER": DuckdbColumn("int32", "h >> 32", ("-2147483648", "2147483647"), True),
    "UINTEGER": DuckdbColumn("uint32", "h & 4294967295", ("4294967295",), True),
    "BIGINT": DuckdbColumn("int64", "h", ("-9223372036854775808", "9223372036854775807"), True),
    "UBIGINT": DuckdbColumn("uint64", "hash(i)", ("18446744073709551615",), True),
    "FLOAT": DuckdbColumn("float", "h / pow(7, i % 50)", FLOAT_SPECIALS, True),
    "DOUBLE": DuckdbColumn("double", "h / pow(7, i % 300)", FLOAT_SPECIALS, True),
    "DECIMAL(4,1)": DuckdbColumn("decimal4", "h % 10000 * 0.1"),
    "DECIMAL(9,9)": DuckdbColumn("decimal9", "h % 1000000000 * 0.000000001"),
    "DECIMAL(18,2)": DuckdbColumn("decimal18", "(h // 10)::DECIMAL(20,0) * 0.01"),
    "DATE": DuckdbColumn("date", "DATE '1970-01-01' + (h % 4000000)::INT", TIMESTAMP_SPECIALS),
    "TIME": DuckdbColumn("time", TIMESTAMP, ("'24:00:00'", "'00:00:00'")),
    "TIMETZ": DuckdbColumn("time_utc", f"{TIMESTAMP}::TIME"),
    "TIMESTAMP": DuckdbColumn("timestamp", TIMESTAMP, TIMESTAMP_SPECIALS),
    "TIMESTAMP_S": DuckdbColumn("timestamp_s", TIMESTAMP, TIMESTAMP_SPECIALS[2:]),
    "TIMESTAMP_MS": DuckdbColumn("timestamp_ms", TIMESTAMP, TIMESTAMP_SPECIALS[2:]),
    "TIMESTAMP_NS": DuckdbColumn("timestamp_ns", "make_timestamp_ns(h // 2)", TIMESTAMP_SPECIALS),
    "TIMESTAMPTZ": DuckdbColumn("timestamp_utc", f"{TIMESTAMP}::TIMESTAMPTZ", TIMESTAMP_SPECIALS),
    "UUID": DuckdbColumn("uuid", "md5(i::TEXT)"),
    "TEXT": DuckdbColumn("string", "'é ' || h", ("''", "' a '", "'\"x\", y'", "'\\x41'"), True),
    "JSON": DuckdbColumn("json", "'[' || h || ']'"),
    "BLOB": DuckdbColumn("blob", "unhex(md5(i::TEXT))", ("''", "'\\x5Cx41'", "'\\xABcd'", "'0x41'")),
    "STRUCT(a BIGINT[])": DuckdbColumn(
        "nested", "{'a': [h]}", path="nested.a.list.element", accessor="nested.a[1]"
    ),
}


@dataclass(frozen=True)
class ArrowColumn:
    name: str
    type: pa.DataType
    create_value: Callable[[int], object]
    has_probe: bool = False
    is_exact_in_duckdb: bool = True  # DuckDB prints it without rounding


def hash_bytes(seed: int, size_bytes: int) -> bytes:
    return hashlib.shake_128(str(seed).encode()).digest(size_bytes)


def generate_integers(bit_count: int, is_signed: bool = True) -> Callable[[int], int]:
    return lambda seed: int.from_bytes(hash_bytes(seed, 32), signed=is_signed) >> (256 - bit_count)


def generate_floats(code: str) -> Callable[[int], float]:
    """Random bit patterns, which include subnormal numbers and NaNs with a payload."""
    specials = (-0.0, math.inf, -math.inf, -math.nan)
    size_bytes = struct.calcsize(code)
    return lambda seed: (
        specials[seed] if seed < len(specials) else struct.unpack(code, hash_bytes(seed, size_bytes))[0]
    )


def create_decimal_column(precision: int, scale: int) -> ArrowColumn:
    def create_value(seed: int) -> Decimal:
        unscaled = generate_integers(256)(seed)
        magnitude = abs(unscaled) % 10 ** (precision - seed % 3 * (precision // 4))
        return Decimal(-magnitude if unscaled < 0 else magnitude).scaleb(-scale, Context(prec=80))

    is_narrow = precision <= 38
    decimal_type = (pa.decimal128 if is_narrow else pa.decimal256)(precision, scale)
    return ArrowColumn(f"decimal{precision}", decimal_type, create_value, False, is_narrow)


ARROW_COLUMNS = [
    ArrowColumn("int8", pa.int8(), lambda seed: seed % 256 - 128, True),
    ArrowColumn("uint8", pa.uint8(), lambda seed: 255 - seed % 256, True),
    ArrowColumn("int16", pa.int16(), generate_integers(16), True),
    ArrowColumn("uint16", pa.uint16(), generate_integers(16, False), True),
    ArrowColumn("int32", pa.int32(), generate_integers(32), True),
    ArrowColumn("uint32", pa.uint32(), generate_integers(32, False), True),
    ArrowColumn("int64", pa.int64(), generate_integers(64), True),
    ArrowColumn("uint64", pa.uint64(), generate_integers(64, False), True),
    ArrowColumn("float16", pa.float16(), generate_floats("e")),
    ArrowColumn("float", pa.float32(), generate_floats("f"), True),
    ArrowColumn("double", pa.float64(), generate_floats("d"), True),
    create_decimal_column(9, 2),
    create_decimal_column(18, 0),
    create_decimal_column(25, 25),
    create_decimal_column(38, 10),
    create_decimal_column(76, 30),
    ArrowColumn("date", pa.date32(), generate_integers(22)),
    ArrowColumn("time_ms", pa.time32("ms"), generate_integers(26, False)),
    ArrowColumn("time_us", pa.time64("us"), generate_integers(36, False)),
    ArrowColumn("time_ns", pa.time64("ns"), generate_integers(46, False), False, False),
    ArrowColumn("timestamp_s", pa.timestamp("s"), generate_integers(36)),
    ArrowColumn("timestamp_ms", pa.timestamp("ms"), generate_integers(46)),
    ArrowColumn("timestamp_us", pa.timestamp("us"), generate_integers(56)),
    ArrowColumn("timestamp_ns", pa.timestamp("ns"), generate_integers(63), False, False),
    ArrowColumn("timestamp_utc", pa.timestamp("us", "+05:30"), generate_integers(56)),
    ArrowColumn("uuid", pa.uuid(), lambda seed: hash_bytes(seed, 16)),
    ArrowColumn("string", pa.string(), lambda seed: "ü" + hash_bytes(seed, 9).hex(), True),
    ArrowColumn("dictionary", pa.dictionary(pa.int32(), pa.string()), lambda seed: f"v{seed}", True),
    ArrowColumn("blob", pa.binary(), lambda seed: hash_bytes(seed, 8 + seed % 300)),
    ArrowColumn("fixed", pa.binary(5), lambda seed: hash_bytes(seed, 5)),
]
