"""A slow trainer over pinfeed.DataLoader. harness.py tells how to run it."""

from harness import DEVICE, OPTIONS, STEP_CYCLES, open_loader, pinfeed, require, run, skip

torch = require("torch")
if DEVICE != "cpu" and not torch.cuda.is_available():
    skip("this torch cannot use a GPU")


def a_plain_loop(_):
    """Its draws follow torch's seed, so it is given the host's finished samples to deliver."""
    with open_loader(device="cpu") as host:
        batches = [[tensor.clone() for tensor in tensors] for tensors in host.torch()]
    dataset = torch.utils.data.TensorDataset(*map(torch.cat, zip(*batches, strict=True)))
    loader = pinfeed.DataLoader(dataset, OPTIONS["batch_size"], device=DEVICE)
    assert loader.native
    seen = []
    for tensors in loader:
        if DEVICE != "cpu":
            torch.cuda._sleep(STEP_CYCLES)
        seen.append([tensor.clone() for tensor in tensors])
    return seen


run(torch, lambda tensor: tensor.cpu().numpy(), [a_plain_loop])
