"""Checks that CUDA agrees with the CPU, and times both. It needs a GPU.

python benchmarks/cuda.py DATA
"""

import sys
from pathlib import Path

from common import LEXLEM_COMMAND, format_markdown_table, get_work_path, time_command
from runs import format_training_cost, strip_annotations, train_cached_model

from lexlem_cli import evaluate

DEVICES = ("cuda", "cpu")


def main() -> None:
    data_directory = Path(sys.argv[1])
    gold = data_directory / "et_edt/dev.conllu.xz"
    forms = strip_annotations(gold)
    rows = []
    for arch in ("ranker", "lexenlem"):
        options = ["--arch", arch, "--candidates", "vabamorf", "--device", "cuda", "--epochs", 8]
        model = train_cached_model(data_directory, "et_ewt", f"cuda-{arch}", *options)
        outputs = [get_work_path(f"accuracy/{arch}.{device}.conllu") for device in DEVICES]
        durations = [
            time_command(
                [*LEXLEM_COMMAND, "predict", "-m", model, "--device", device], stdin=forms, stdout=output
            ).wall_seconds
            for device, output in zip(DEVICES, outputs, strict=True)
        ]
        agreement, accuracy = evaluate(*outputs).accuracy, evaluate(outputs[0], gold).accuracy
        rows.append(
            [
                arch,
                format_training_cost(model),
                *(f"{seconds:.1f} s" for seconds in durations),
                f"{agreement:.3f}",
                f"{accuracy:.2f}",
            ]
        )
    headers = [
        "model of et_ewt",
        "training on CUDA",
        "et_edt dev on CUDA",
        "on the CPU",
        "agreement",
        "accuracy",
    ]
    print(format_markdown_table(headers, rows))


if __name__ == "__main__":
    main()
