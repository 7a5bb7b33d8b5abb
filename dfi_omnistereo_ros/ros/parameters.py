"""`Settings` as ROS parameters."""

from dataclasses import Field, asdict, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node

from ..errors import InputError
from ..files import validated
from ..settings import Settings


def _declare(node: Node, setting: Field) -> Any:
    """Returns the parameter's value."""
    # Dynamic typing lets `max_range:=5` mean 5.0; `validated` checks the types instead.
    descriptor = ParameterDescriptor(
        description=setting.metadata["about"], read_only=not setting.metadata["live"], dynamic_typing=True
    )
    if limits := setting.metadata["limits"]:
        low, high = limits
        if setting.type is int:
            descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
        else:
            descriptor.floating_point_range = [FloatingPointRange(from_value=float(low), to_value=float(high))]
    default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
    try:
        return node.declare_parameter(setting.name, default, descriptor).value
    except InvalidParameterValueException as error:
        raise InputError(f"{setting.name} must be from {low:g} to {high:g}") from error


class Parameters:
    """`settings` always holds the last values that were valid together."""

    def __init__(self, node: Node):
        values = {setting.name: _declare(node, setting) for setting in fields(Settings)}
        self.settings = validated(Settings, values, "parameters")
        node.add_on_set_parameters_callback(self._on_set)

    def _on_set(self, parameters: list[Any]) -> SetParametersResult:
        values = asdict(self.settings)
        values |= {parameter.name: parameter.value for parameter in parameters if parameter.name in values}
        try:
            self.settings = validated(Settings, values, "parameters")
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
