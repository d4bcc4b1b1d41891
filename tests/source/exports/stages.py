"""A model with the kinds of loops that a stack trace does not tell apart. `make.py` exports it."""

import torch
from torch import nn


def halve(x):
    x = nn.functional.avg_pool2d(x, 2)
    return torch.tanh(x)


class Stage(nn.Module):
    def __init__(self, before, after):
        super().__init__()
        self.conv = nn.Conv2d(before, after, 3, padding=1)

    def forward(self, x):
        x = self.conv(x)
        x = torch.relu(x)
        return halve(x)


class Stages(nn.Module):
    def __init__(self):
        super().__init__()
        self.stages = nn.ModuleList([Stage(1, 2), Stage(2, 3), Stage(3, 4)])
        self.shared = nn.Linear(4, 4)

    def forward(self, x):
        for stage in self.stages:
            x = stage(x)
        for _ in range(2):
            x = nn.functional.max_pool2d(x, 2)
        x = x.flatten(2).transpose(1, 2)
        for _ in range(3):
            x = self.shared(x)
            x = torch.cat([x, x], dim=1)
        y = x + x + x
        keys = y.view(2, 16, 2, 4).transpose(1, 2)
        return torch.sigmoid(keys.transpose(2, 3))
