"""finetune.py on several ranks, with a checkpoint after each epoch.

    torchrun --standalone --nproc-per-node 2 examples/finetune_ranks.py flower_photos

The loaders find their rank by themselves, so there is no DistributedSampler.
"""

from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from finetune import accuracy, open_loaders, parser, pretrained, score, train


def save(parts: dict[str, Any], path: Path) -> None:
    """Any rank's loader state serves all ranks, and any number of them."""
    unfinished = path.with_name(path.name + ".new")
    torch.save({name: part.state_dict() for name, part in parts.items()}, unfinished)
    unfinished.replace(path)


def main() -> None:
    arguments = parser(__doc__)
    arguments.add_argument("--checkpoint", type=Path, help="resume from here, and save here")
    options = arguments.parse_args()
    training, testing = open_loaders(options)
    on_gpu = training.device != "cpu"
    if on_gpu:
        torch.cuda.set_device(training.device)
    dist.init_process_group("nccl" if on_gpu else "gloo")

    model = pretrained(training)
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-3)
    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "loader": training}
    if options.checkpoint and options.checkpoint.exists():
        for name, state in torch.load(options.checkpoint, map_location="cpu").items():
            parts[name].load_state_dict(state)
    replicas = torch.nn.parallel.DistributedDataParallel(model)

    for epoch in range(training.epoch, options.epochs):
        loss = train(replicas, optimizer, training)
        # With an exact tail the ranks may have unequal numbers of batches, so they test alone.
        counts = score(model, testing)
        dist.all_reduce(counts)
        if training.info.rank == 0:
            print(f"epoch {epoch}: loss {loss:.3f}, {accuracy(counts)}", flush=True)
            if options.checkpoint:
                save(parts, options.checkpoint)
    del replicas  # torch can deadlock if this is the last to hold the group
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
