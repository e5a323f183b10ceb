"""crc16 in PyTorch: the eight steps for a byte are taken once for all 256 bytes, and then looked up."""

import torch


def kernel(data: torch.Tensor) -> torch.Tensor:
    table = torch.arange(256, device=data.device)
    for _bit in range(8):
        table = (table >> 1) ^ ((table & 1) * 0x8408)
    # The register is held as its two bytes, which saves the shifts and masks.
    lows, highs = table & 0xFF, table >> 8
    low = high = table.new_full((), 0xFF)
    for byte in data.long() & 0xFF:
        entry = low ^ byte
        low, high = high ^ lows.take(entry), highs.take(entry)
    return ((low << 8) | high) ^ 0xFFFF
