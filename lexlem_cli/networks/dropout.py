"""A dropout layer that is faster than torch's on a CPU."""

import torch
from torch import Tensor, nn


class Dropout(nn.Module):
    """Dropout that draws one random byte per value. Drawing floats takes a fifth of CPU training time."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.keep_threshold = max(1, round(256 * (1 - rate)))  # A value is kept if its byte is below this.

    def forward(self, values: Tensor) -> Tensor:
        """In training mode, return `values` with random elements zeroed and the others rescaled."""
        if not self.training or self.keep_threshold == 256:
            return values
        buffer = torch.empty(values.numel() // 8 + 1, dtype=torch.int64, device=values.device)
        random_bytes = buffer.random_(-(2**63), None).view(torch.uint8)[: values.numel()].view(values.shape)
        return values * ((random_bytes < self.keep_threshold).to(values.dtype) * (256 / self.keep_threshold))
