"""Seeded inputs of any size, for speed.py."""

import json
import random
import struct
from pathlib import Path

MODELS = ["qwen3-32b", "gemma3-27b", "mistral-nemo", "gpt-oss-20b", "phi4"]
APIS = ["gpt-4o", "claude-sonnet-4-6", "gemini-2.5-pro"]


def write_logs(folder: Path, rows: int) -> tuple[str, str]:
    draw = random.Random(rows)
    lines, table = folder / f"{rows}.jsonl", folder / f"{rows}.csv"
    with lines.open("w") as as_json, table.open("w") as as_csv:
        as_csv.write("model,input_tokens,output_tokens\n")
        for row in range(rows):
            model, given, made = draw.choice(APIS), draw.randint(9, 99_000), draw.randint(1, 900)
            usage = {"prompt_tokens": given, "completion_tokens": made}
            as_json.write(json.dumps({"id": f"r{row}", "model": model, "usage": usage}) + "\n")
            as_csv.write(f"{model},{given},{made}\n")
    return str(lines), str(table)


def write_scenarios(folder: Path, count: int) -> str:
    draw = random.Random(count)
    scenarios: dict[str, dict[str, object]] = {}
    for number in range(count):
        scenario: dict[str, object] = {"tokens": draw.randint(1000, 60_000)}
        if number % 2:
            scenario |= {"api": draw.choice(APIS), "max-request-usd": 0.1}
        else:
            engine = draw.choice(["vllm", "transformers"])
            scenario |= {"model": draw.choice(MODELS), "engine": engine, "gpu": "h100"}
        scenarios[f"s{number}"] = scenario
    file = folder / f"{count}-scenarios.json"
    file.write_text(json.dumps({"scenarios": scenarios}))
    return str(file)


def write_checkpoint(folder: Path, layers: int) -> str:
    """Llama 70B's layers, one to a shard. The data is a hole in each file."""
    hidden, wide, kv, vocab = 8192, 28672, 1024, 128256
    block = {
        "self_attn.q_proj": [hidden, hidden],
        "self_attn.k_proj": [kv, hidden],
        "self_attn.v_proj": [kv, hidden],
        "self_attn.o_proj": [hidden, hidden],
        "mlp.gate_proj": [wide, hidden],
        "mlp.up_proj": [wide, hidden],
        "mlp.down_proj": [hidden, wide],
        "input_layernorm": [1, hidden],
        "post_attention_layernorm": [1, hidden],
    }
    shards = [{f"model.layers.{n}.{k}": v for k, v in block.items()} for n in range(layers)]
    shards.append({"model.embed_tokens": [vocab, hidden], "lm_head": [vocab, hidden]})
    model = folder / "org" / f"{layers}-layers"
    model.mkdir(parents=True)
    index = {}
    for number, shard in enumerate(shards):
        name, header, end = f"model-{number:05}.safetensors", {}, 0
        for tensor, (rows, columns) in shard.items():
            start, end = end, end + 2 * rows * columns
            shape = [rows, columns] if rows > 1 else [columns]
            header[f"{tensor}.weight"] = {
                "dtype": "BF16",
                "shape": shape,
                "data_offsets": [start, end],
            }
            index[f"{tensor}.weight"] = name
        text = json.dumps(header).encode()
        with (model / name).open("wb") as file:
            file.write(struct.pack("<Q", len(text)) + text)
            file.truncate(8 + len(text) + end)
    (model / "model.safetensors.index.json").write_text(json.dumps({"weight_map": index}))
    config = {
        "model_type": "llama",
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "intermediate_size": wide,
        "num_attention_heads": 64,
        "num_key_value_heads": 8,
        "vocab_size": vocab,
    }
    (model / "config.json").write_text(json.dumps(config))
    return str(model)


def write_gguf(folder: Path, layers: int, vocabulary: int) -> str:
    """Llama 8B's layers in Q8_0, behind a tokenizer. The data is a hole in the file."""

    def text(value: str) -> bytes:
        return struct.pack("<Q", len(value)) + value.encode()

    hidden, wide, kv = 4096, 14336, 1024
    counts = {
        "block_count": layers,
        "context_length": 131072,
        "embedding_length": hidden,
        "attention.head_count": 32,
        "attention.head_count_kv": 8,
    }
    keys = [text("general.architecture") + struct.pack("<I", 8) + text("llama")]
    keys += [text(f"llama.{key}") + struct.pack("<II", 4, n) for key, n in counts.items()]
    words = b"".join(text(f"w{number}") for number in range(vocabulary))
    for name in ("tokens", "merges"):
        keys.append(text(f"tokenizer.ggml.{name}") + struct.pack("<IIQ", 9, 8, vocabulary) + words)
    block = {
        "attn_q": (hidden, hidden),
        "attn_k": (hidden, kv),
        "attn_v": (hidden, kv),
        "attn_output": (hidden, hidden),
        "ffn_gate": (hidden, wide),
        "ffn_up": (hidden, wide),
        "ffn_down": (wide, hidden),
    }
    shapes = {f"blk.{n}.{name}": sides for n in range(layers) for name, sides in block.items()}
    shapes["token_embd"] = (hidden, vocabulary)
    tensors, end = [], 0
    for name, (columns, rows) in shapes.items():
        tensors.append(text(f"{name}.weight") + struct.pack("<IQQIQ", 2, columns, rows, 8, end))
        end += columns * rows // 32 * 34
    header = b"GGUF" + struct.pack("<IQQ", 3, len(tensors), len(keys)) + b"".join(keys + tensors)
    path = folder / f"{layers}.gguf"
    with path.open("wb") as file:
        file.write(header)
        file.truncate(len(header) + end + 32)
    return str(path)


def write_prices(folder: Path, models: int) -> str:
    """In LiteLLM's layout, with about as many keys for each model as its file has."""
    entry: dict[str, object] = {f"supports_feature_{number}": True for number in range(8)}
    entry |= {"litellm_provider": "acme", "mode": "chat", "max_input_tokens": 200_000}
    entry |= {"input_cost_per_token": 2e-6, "output_cost_per_token": 8e-6}
    file = folder / f"{models}-prices.json"
    file.write_text(json.dumps({f"acme-{n}": entry for n in range(models)}, indent=4))
    return str(file)
