"""The blocks that the parts of the published network share."""

from torch import nn

from ..layers import Block, InstanceNorm, conv

SLOPE = 0.01  # of the leaky ReLUs
PYRAMID = (96, 64, 192, 160)  # feature widths at 1/4, 1/8, 1/16 and 1/32


def instance_block(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> Block:
    return Block(conv(inputs, outputs, kernel, stride, bias=False), "instance", SLOPE)


def stem(inputs: int, outputs: int, stride: int) -> nn.Sequential:
    first = instance_block(inputs, outputs, stride=stride)
    return nn.Sequential(first, conv(outputs, outputs, bias=False), InstanceNorm(), nn.ReLU())
