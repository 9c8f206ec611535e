"""Checks `query` and `inspect` on files from DuckDB and pyarrow. scripts/test-parquet runs it."""

import base64
import csv
import json
import math
import os
import re
import subprocess
import sys
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.parquet as pq
import pyarrow.parquet.encryption as encryption
from columns import ARROW_COLUMNS, DUCKDB_COLUMNS, ArrowColumn

BLOOMLAB, DUCKDB, DIRECTORY = sys.argv[1:4]
PROBE_COUNT = int(sys.argv[4])

ROW_GROUP_COUNT = 3
ROW_GROUP_SIZE = 2048  # DuckDB's minimum
GROUP_SEED_COUNT = 600
STORED_SEEDS = [
    row // ROW_GROUP_SIZE * GROUP_SEED_COUNT + row % ROW_GROUP_SIZE % GROUP_SEED_COUNT
    for row in range(ROW_GROUP_COUNT * ROW_GROUP_SIZE)
]
OTHER_SEEDS = range(10**6, 10**6 + max(2000, PROBE_COUNT // 4))
TIME_ZONE = "SET TimeZone = 'Asia/Kathmandu';"  # +05:41:16 until 1920, then +05:30 and +05:45


def is_inexact(value: str) -> bool:
    """Whether the seconds of a timestamp's offset may have been dropped."""
    has_local_offset = re.search(r":\d\d(\.\d+)?[+-]\d\d(:?\d\d)?$", value) is not None
    return "+05:41" in value or (has_local_offset and value < "1970")


@dataclass(frozen=True)
class PrintedColumn:
    path: str
    stored_values: list[str]  # one for each row
    other_values: list[str]
    has_probe: bool = False

    def get_absent_values(self) -> list[str]:
        """Omits what has several encodings: zeros, NaNs and timestamps with a truncated offset."""
        excluded = {*self.stored_values, "nan", "-nan", "0.0", "-0.0", "0", "-0"}
        values = dict.fromkeys(self.other_values)
        return [value for value in values if value not in excluded and not is_inexact(value)]


def run_program(*arguments: str, input_text: str = "") -> str:
    result = subprocess.run(arguments, input=input_text, capture_output=True, text=True)
    assert result.returncode == 0, f"{arguments}: {result.stderr}"
    return result.stdout


def run_sql(statements: str, output_mode: str = "-jsonlines") -> str:
    return run_program(DUCKDB, "-no-init", "-bail", "-noheader", output_mode, input_text=statements)


def print_with_duckdb(path: str, accessors: list[str]) -> list[list[str]]:
    selection = ", ".join(f"{accessor}::TEXT AS c{i}" for i, accessor in enumerate(accessors))
    lines = run_sql(f"{TIME_ZONE} SELECT {selection} FROM '{path}';").splitlines()
    return [list(column) for column in zip(*(json.loads(line).values() for line in lines))]


def write_with_duckdb(path: str, seeds: list[int] | range) -> list[list[str]]:
    expressions = []
    for sql_type, column in DUCKDB_COLUMNS.items():
        cases = "".join(
            f"WHEN i = {seed} THEN ({value})::{sql_type} "
            for seed, value in enumerate(column.special_values)
        )
        value = f"({column.expression})::{sql_type}"
        expressions.append(f'{f"CASE {cases} ELSE {value} END" if cases else value} AS "{column.name}"')
    run_sql(f"""SET threads = 1; COPY (SELECT {", ".join(expressions)} FROM (
        SELECT i, (hash(i)::HUGEINT - 9223372036854775808)::BIGINT AS h
        FROM (SELECT unnest({list(seeds)})::BIGINT AS i))) TO '{path}'
        (ROW_GROUP_SIZE {ROW_GROUP_SIZE}, DICTIONARY_SIZE_LIMIT {ROW_GROUP_SIZE},
         BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.1);""")
    return print_with_duckdb(path, [c.accessor or f'"{c.name}"' for c in DUCKDB_COLUMNS.values()])


def write_with_pyarrow(path, columns: list[ArrowColumn], seeds, **options) -> pa.Table:
    arrays = {}
    for column in columns:
        values = {seed: column.create_value(seed) for seed in set(seeds)}
        arrays[column.name] = pa.array([values[seed] for seed in seeds], column.type)
    table = pa.table(arrays)
    filters = {name: {"ndv": GROUP_SEED_COUNT, "fpp": 0.1} for name in arrays}
    pq.write_table(table, path, ROW_GROUP_SIZE, bloom_filter_options=filters, **options)
    return table


def query_row_groups(path: str, column_path: str, values: list[str]) -> list[set[int]]:
    with open("values.csv", "w", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows([("index", "value"), *enumerate(values)])
    query = (BLOOMLAB, "query", path, "values.csv", "--parquet-column", column_path, "--column", "value")
    row_groups = [set() for _ in values]
    for line in run_program(*query, "--show-row-groups").splitlines()[1:]:
        numbers, record = line.split("\t", 1)
        row_groups[int(record.split('"')[1])] = set(map(int, numbers.split(",")))
    assert int(run_program(*query, "--count")) == sum(map(bool, row_groups)), column_path
    return row_groups


def check_column(path: str, column: PrintedColumn, report: dict) -> None:
    """No false negative, and as many false positives as `inspect` predicts."""
    context = f"{path}, column {column.path}"
    rows = list({(row // ROW_GROUP_SIZE, value) for row, value in enumerate(column.stored_values)})
    absent_values = column.get_absent_values()
    answers = query_row_groups(path, column.path, [value for _, value in rows] + absent_values)
    for (row_group, value), row_groups in zip(rows, answers):
        assert row_group in row_groups, f"{context}: false negative for {value!r}"

    column_report = next(c for c in report["columns"] if c["name"] == column.path)
    chunks = column_report["row_groups"]
    assert len(chunks) == ROW_GROUP_COUNT and all(chunk["filter"] for chunk in chunks), context
    # A BINARY value with escapes is tried both decoded and as its text.
    is_binary = column_report["type"] == "BINARY"
    hash_count = sum(1 + (is_binary and "\\x" in value) for value in absent_values)
    expected_count = hash_count * sum(chunk["filter"]["fpr_now"] for chunk in chunks)
    hit_count = sum(map(len, answers[len(rows) :]))
    assert abs(hit_count - expected_count) <= 5 * math.sqrt(expected_count) + 1, (
        f"{context}: {hit_count} false positives, expected {expected_count}"
    )


def compare_with_probe(path: str, columns: list[PrintedColumn]) -> None:
    """Spreads PROBE_COUNT values over the columns, since each takes a statement of its own."""
    candidates = sorted(
        ((column.path, column.get_absent_values()) for column in columns if column.has_probe),
        key=lambda candidate: len(candidate[1]),
    )
    answers, statements = [], ["SET threads = 1; SET parquet_metadata_cache = true;"]
    for index, (name, values) in enumerate(candidates):
        values = values[: (PROBE_COUNT - len(answers)) // (len(candidates) - index)]
        answers += query_row_groups(path, name, values)
        statements += (
            f"SELECT bloom_filter_excludes FROM parquet_bloom_probe('{path}', '{name}', '{value}');"
            for value in values
        )
    exclusions = run_sql("\n".join(statements), "-list").split()
    assert len(answers) == PROBE_COUNT
    assert exclusions == [
        "false" if row_group in row_groups else "true"
        for row_groups in answers
        for row_group in range(ROW_GROUP_COUNT)
    ], f"{path}: the answers differ from those of parquet_bloom_probe"
    print(f"{path}: {len(answers)} absent values, and the same {exclusions.count('false')} "
          "false positives as parquet_bloom_probe")


def check_file(path: str, columns: list[PrintedColumn], printer: str) -> None:
    report = json.loads(run_program(BLOOMLAB, "inspect", "--json", path))
    for column in columns:
        check_column(path, column, report)
    print(f"{path} ({report['created_by']}): no false negative in {len(columns)} columns, "
          f"as {printer} prints them")
    if any(column.has_probe for column in columns):
        compare_with_probe(path, columns)


def test_duckdb_types() -> None:
    stored = write_with_duckdb("duckdb.parquet", STORED_SEEDS)
    other = write_with_duckdb("other.parquet", OTHER_SEEDS)
    columns = [
        PrintedColumn(column.path or column.name, *values, column.has_probe)
        for column, *values in zip(DUCKDB_COLUMNS.values(), stored, other)
    ]
    check_file("duckdb.parquet", columns, "DuckDB")


def check_pyarrow_file(path: str, columns: list[ArrowColumn], **options) -> None:
    tables = [
        write_with_pyarrow(path, columns, STORED_SEEDS, **options),
        write_with_pyarrow("other.parquet", columns, OTHER_SEEDS, **options),
    ]
    exact_columns = [column for column in columns if column.is_exact_in_duckdb]
    accessors = [f'"{column.name}"' for column in exact_columns]
    printed = zip(*(print_with_duckdb(name, accessors) for name in (path, "other.parquet")))
    check_file(
        path,
        [PrintedColumn(c.name, *v, c.has_probe) for c, v in zip(exact_columns, printed)],
        "DuckDB",
    )
    printed_columns = [
        PrintedColumn(c.name, *(table[c.name].cast(pa.string()).to_pylist() for table in tables))
        for c in columns
        if pa.types.is_temporal(c.type) or pa.types.is_decimal(c.type) or pa.types.is_floating(c.type)
    ]
    check_file(path, printed_columns, "Arrow")


def test_pyarrow_types() -> None:
    check_pyarrow_file("pyarrow.parquet", ARROW_COLUMNS)


def test_pyarrow_int96_and_integer_decimals() -> None:
    columns = [c for c in ARROW_COLUMNS if c.name.startswith(("timestamp", "decimal9", "decimal18"))]
    options = {"use_deprecated_int96_timestamps": True, "store_decimal_as_integer": True}
    check_pyarrow_file("pyarrow-int96.parquet", columns, **options)


def assert_rejected(path: str, column_name: str, reason: str) -> None:
    query = (BLOOMLAB, "query", path, "--parquet-column", column_name, "--key", "1")
    result = subprocess.run(query, capture_output=True, text=True)
    assert result.returncode == 2 and reason in result.stderr and not result.stdout, result


class PlaintextKms(encryption.KmsClient):
    def wrap_key(self, key_bytes, master_key_identifier):
        return base64.b64encode(key_bytes)

    def unwrap_key(self, wrapped_key, master_key_identifier):
        return base64.b64decode(wrapped_key)


def test_unsupported_files() -> None:
    factory = encryption.CryptoFactory(lambda config: PlaintextKms())
    for is_plaintext, reason in ((False, "an encrypted footer"), (True, "encrypted columns")):
        config = encryption.EncryptionConfiguration(
            "footer", column_keys={"column": ["a"]}, plaintext_footer=is_plaintext
        )
        properties = factory.file_encryption_properties(encryption.KmsConnectionConfig(), config)
        table = pa.table({"a": [1], "b": [1]})
        pq.write_table(table, "encrypted.parquet", encryption_properties=properties)
        assert_rejected("encrypted.parquet", "b", reason)
    run_sql("COPY (SELECT true AS a, INTERVAL 1 DAY AS b) TO 'unsupported.parquet';")
    assert_rejected("unsupported.parquet", "a", "BOOLEAN")
    assert_rejected("unsupported.parquet", "b", "INTERVAL")
    print("Encrypted files and unsupported types are rejected.")


os.chdir(DIRECTORY)
test_duckdb_types()
test_pyarrow_types()
test_pyarrow_int96_and_integer_decimals()
test_unsupported_files()
