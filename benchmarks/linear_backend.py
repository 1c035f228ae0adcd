"""Compares torch's fp32 linear layers with oneDNN's on the CPU, at the shapes of t5-small and roberta-base.

Run it with ``OMP_NUM_THREADS=1``. The package uses torch's own; oneDNN's is reachable only through a private operator.
"""

import time
from collections.abc import Callable

import torch
from tabulate import tabulate

# Name: (tokens, input features, output features).
SHAPES = {
    "t5-small attention": (512, 512, 512),
    "t5-small feed-forward": (512, 512, 2048),
    "t5-small output layer": (512, 512, 32128),
    "roberta-base feed-forward": (512, 768, 3072),
    "one decoding step": (16, 512, 2048),
}
BACKENDS: dict[str, Callable[[torch.Tensor, torch.Tensor], torch.Tensor]] = {
    "torch": torch.nn.functional.linear,
    "oneDNN": lambda inputs, weight: torch.ops.mkldnn._linear_pointwise(inputs, weight, None, "none", [], ""),
}
ROUND_COUNT = 5
FLOPS_PER_ROUND = 4e9


def measure_gflops(token_count: int, input_size: int, output_size: int) -> list[float]:
    """Return each backend's best rate in CPU time. Rounds alternate between the backends."""
    inputs, weight = torch.randn(token_count, input_size), torch.randn(output_size, input_size)
    flops = 2 * token_count * input_size * output_size
    repeat_count = max(1, round(FLOPS_PER_ROUND / flops))
    rates = dict.fromkeys(BACKENDS, 0.0)
    for _ in range(ROUND_COUNT):
        for name, linear in BACKENDS.items():
            start = time.process_time()
            for _ in range(repeat_count):
                linear(inputs, weight)
            rates[name] = max(rates[name], repeat_count * flops / (time.process_time() - start) / 1e9)
    return list(rates.values())


def main() -> None:
    print(f"torch {torch.__version__}, {torch.backends.cpu.get_cpu_capability()}, GFLOPS")
    rows = [[name, *measure_gflops(*shape)] for name, shape in SHAPES.items()]
    print(tabulate(rows, ["layer", *BACKENDS], floatfmt=".0f"))


if __name__ == "__main__":
    main()
