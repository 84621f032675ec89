"""Time every command as a whole process, at a usual size and at ten times that.

    speed.py BINARY [--runs N]

The peers, timed in the same run, are an empty C++ program and Python's json module. Needs a C++
compiler and GNU time. Prints a Markdown table of the least time and CPU time, and the most memory.
"""

import argparse
import os
import resource
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import inputs

ROOT = Path(__file__).resolve().parents[2]
CONTRACTS = ROOT / "docs/examples/contracts.json"
PARSE_ONLY = "import json, sys\nfor line in open(sys.argv[1]): json.loads(line)"
CACHE = "cache"

Job = tuple[str, list[str]]


def fixed_jobs(binary: str) -> Iterator[Job]:
    source = b"#include <iostream>\nint main() {}"
    subprocess.run(["c++", "-O2", "-xc++", "-", "-o", "empty"], input=source, check=True)
    yield "*An empty C++ program*", ["./empty"]
    contracts = shlex.quote(str(CONTRACTS))
    for title, flags in {
        "estimate, OPT-13B": "estimate --model opt13b --tokens 128000",
        "estimate, a billion tokens": "estimate --model opt13b --tokens 1000m --json",
        "estimate, vLLM": "estimate --model deepseek-v3 --tokens 32k --engine vllm --gpu 8xh200",
        "estimate, a hybrid model": "estimate --model qwen3-next-80b-a3b --tokens 32k --explain",
        "estimate, training": "estimate --model qwen3-8b --tokens 32k --train --gpu h100",
        "cost": "cost --api gpt-4o --tokens 47k --passes 3",
        "recommend": f"recommend {contracts}",
        "report, HTML": f"report {contracts} --output review.html",
        "report, Markdown": f"report {contracts} --output review.md",
        "list, everything": "list",
        "verify, OPT-13B at 4,096 tokens": "verify --model opt13b --tokens 4096",
    }.items():
        yield title, [binary, *shlex.split(flags)]


def scaled_jobs(binary: str, scale: int) -> Iterator[Job]:
    """Each title has the usual size, whatever the scale."""
    here = Path()
    checkpoint = inputs.write_checkpoint(Path("hub"), 80 * scale)
    hub_id = checkpoint.removeprefix("hub/")
    gguf = inputs.write_gguf(here, 32 * scale, 128_000 * scale)
    prices = inputs.write_prices(here, 3000 * scale)
    lines, table = inputs.write_logs(here, 100_000 * scale)
    scenarios = inputs.write_scenarios(here, 1000 * scale)
    baseline = f"{scale}-baseline.json"
    subprocess.run([binary, "check", scenarios, "--record", "--output", baseline], check=True)
    jobs = {
        "estimate, safetensors in 81 shards": f"estimate --tokens 2k --model {checkpoint}",
        "estimate, the same from a loopback Hub": f"estimate --tokens 2k --model {hub_id}",
        "estimate, GGUF with 128,000 words": f"estimate --tokens 2k --model {gguf}",
        "cost, 3,000 of LiteLLM's prices": f"cost --tokens 2k --api acme-9 --prices {prices}",
        "cost, 100,000 rows of CSV": f"cost --trace {table}",
        "cost, 100,000 JSON lines": f"cost --trace {lines}",
        "estimate, the same log": f"estimate --model phi4 --gpu h100 --trace {lines}",
        "recommend, the same log": f"recommend --api gpt-4o --model phi4 --trace {lines}",
        "check, 1,000 scenarios, baseline": f"check {scenarios} --baseline {baseline}",
        "report, 100 scenarios": f"report {inputs.write_scenarios(here, 100 * scale)}",
    }
    for kind in ["text", "json", "markdown", "junit", "github"]:
        jobs[f"check, 1,000 scenarios, {kind}"] = f"check {scenarios} --format {kind}"
    for title, flags in {
        "vLLM, text": "--model qwen3-8b --engine vllm",
        "vLLM, JSON": "--model qwen3-8b --engine vllm --json",
        "llama.cpp, CSV": "--model llama3.3-70b --engine llama.cpp --format csv",
        "transformers, CSV": "--model qwen3-8b --format csv",
        "Gemma 3, CSV": "--model gemma3-27b --format csv",
        "training, CSV": "--model qwen3-8b --train --format csv",
    }.items():
        jobs[f"sweep, 20,000 points, {title}"] = (
            f"sweep {flags} --gpu h100 --tokens 1..{20_000 * scale}"
        )
    for title, flags in jobs.items():
        yield title, [binary, *flags.split()]
    yield "*Python's json, only parsing 100,000 lines*", [sys.executable, "-c", PARSE_ONLY, lines]


def run(command: list[str]) -> str:
    shutil.rmtree(CACHE, ignore_errors=True)
    done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=False)
    if done.returncode not in (0, 1):  # 1 is a budget that failed
        sys.exit(f"{' '.join(command)} exited {done.returncode}: {done.stderr.decode()}")
    return done.stderr.decode()


def seconds(command: list[str]) -> tuple[float, float]:
    """On the clock, and of the CPU."""
    shutil.rmtree(CACHE, ignore_errors=True)
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    run(command)
    end, after = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    return end - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def cells(command: list[str], runs: int) -> str:
    clock, cpu = map(min, zip(*(seconds(command) for _ in range(runs)), strict=True))
    # A child of Python would be charged Python's own memory.
    mebibytes = int(run(["/usr/bin/time", "--format=%M", *command]).split()[-1]) / 1024
    return f"{clock * 1000:,.1f} | {cpu * 1000:,.1f} | {mebibytes:.0f}"


def print_tables(binary: str, runs: int) -> None:
    print("| Job | ms | CPU ms | MiB |\n| --- | ---: | ---: | ---: |")
    for title, command in fixed_jobs(binary):
        print(f"| {title} | {cells(command, runs)} |", flush=True)
    print("\n| Job | ms | CPU ms | MiB | x 10: ms | CPU ms | MiB |\n| --- |" + " ---: |" * 6)
    for (title, usual), (_, large) in zip(
        scaled_jobs(binary, 1), scaled_jobs(binary, 10), strict=True
    ):
        print(f"| {title} | {cells(usual, runs)} | {cells(large, runs)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--beside-hub", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    binary = str(arguments.binary.resolve())
    if arguments.beside_hub:
        print_tables(binary, arguments.runs)
        return
    again = [
        sys.executable,
        str(Path(__file__).resolve()),
        binary,
        f"--runs={arguments.runs}",
        "--beside-hub",
    ]
    with tempfile.TemporaryDirectory() as folder:
        own = {"HOME": folder, "XDG_CACHE_HOME": f"{folder}/{CACHE}", "PATH": os.environ["PATH"]}
        hub = [sys.executable, str(ROOT / "tests/support/fake_hub.py"), "hub", shlex.join(again)]
        sys.exit(subprocess.run(hub, cwd=folder, env=own, check=False).returncode)


if __name__ == "__main__":
    main()
