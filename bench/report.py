#!/usr/bin/env python3
"""Times `tokenlag report` on 100,000 and 1,000,000 rows, beside a loop that only parses them.

    python3 bench/report.py ./tokenlag

The ledgers, about 1 GB in all, go in a temporary directory. Linux only.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time

SIZES = (100_000, 1_000_000)
REPEATS = 3
PARSE_ONLY = """
import json, sys
def parse(path):
    for line in open(path):
        json.loads(line)
parse(sys.argv[1])
"""


def plain_row(i, rng):
    """A row as someone's own script writes it."""
    ttft, gen = round(rng.lognormvariate(5.5, 0.4), 3), round(rng.lognormvariate(6.5, 0.2), 3)
    return {
        "run": i % 31, "ok": True, "tag": "local", "model": "example-large",
        "ttft_ms": ttft, "gen_ms": gen, "total_ms": round(ttft + gen, 3), "path_tax": round(ttft / (ttft + gen), 4),
        "prompt_sha": "9c1d0a7be2f4", "max_tokens": 128, "status": 200,
    }


def full_row(i, rng):
    """A row as `tokenlag probe` writes it, with 32 chunks."""
    row = plain_row(i, rng)
    chunks = [row["ttft_ms"]]
    for _ in range(31):
        chunks.append(round(chunks[-1] + row["gen_ms"] / 32 * (0.2 + 0.8 * rng.random()), 3))
    gaps = [b - a for a, b in zip(chunks, chunks[1:])]
    return {
        "v": 1, "round": f"20260101T000000Z-{i // 124:04x}",
        "time": time.strftime("%Y-%m-%dT%H:%M:%S.2Z", time.gmtime(1_767_225_600 + i)),
        "probe": f"probe-{i // 31 % 4}", "cold": row["run"] == 0, **row,
        "served_model": "example-large-2026-08-06", "request_sha": "51b7c0de44aa",
        "first_text_ms": chunks[0], "last_token_ms": chunks[-1],
        "gap_mean_ms": round(sum(gaps) / len(gaps), 3), "gap_max_ms": round(max(gaps), 3), "chunks_ms": chunks,
        "input_tokens": 50, "output_tokens": 32, "tokens_estimated": False, "trace_id": f"{rng.getrandbits(128):032x}",
    }


def measure(command):
    """Returns the seconds, CPU seconds and peak megabytes of one run."""
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        sys.exit(f"{command[0]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def main(tokenlag):
    print("| rows | ledger | report | its CPU time | its memory | json.loads loop |\n" + "| --- " * 6 + "|")
    for kind, make_row in (("plain", plain_row), ("full", full_row)):
        for size in SIZES:
            with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as ledger:
                rng = random.Random(1)
                ledger.writelines(json.dumps(make_row(i, rng), separators=(",", ":")) + "\n" for i in range(size))
                ledger.flush()
                commands = [tokenlag, "report", "--format", "json", ledger.name], [sys.executable, "-c", PARSE_ONLY, ledger.name]
                runs = [[measure(command) for command in commands] for _ in range(REPEATS)]
                (seconds, cpu, memory), (python, _, _) = (sorted(column)[REPEATS // 2] for column in zip(*runs))
                megabytes = os.path.getsize(ledger.name) / 1e6
            print(f"| {size:,} {kind} | {megabytes:.0f} MB | {seconds:.2f} s | {cpu:.2f} s | {memory:.0f} MB | {python:.2f} s |", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
