"""`Settings` as ROS parameters."""

from dataclasses import asdict, fields
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.exceptions import InvalidParameterValueException
from rclpy.node import Node

from ..errors import InputError
from ..files import validated
from ..settings import Settings


class Parameters:
    """`settings` always holds the last values that were valid together."""

    def __init__(self, node: Node):
        values = {}
        for setting in fields(Settings):
            about, limits, live = (setting.metadata[key] for key in ("about", "limits", "live"))
            # Dynamic typing lets `max_range:=5` mean 5.0; `validated` checks the types instead.
            descriptor = ParameterDescriptor(description=about, read_only=not live, dynamic_typing=True)
            if limits and setting.type is int:
                descriptor.integer_range = [IntegerRange(from_value=limits[0], to_value=limits[1], step=1)]
            elif limits:
                descriptor.floating_point_range = [
                    FloatingPointRange(from_value=float(limits[0]), to_value=float(limits[1]))
                ]
            default = list(setting.default) if isinstance(setting.default, tuple) else setting.default
            try:
                values[setting.name] = node.declare_parameter(setting.name, default, descriptor).value
            except InvalidParameterValueException as error:
                raise InputError(f"{setting.name} must be from {limits[0]:g} to {limits[1]:g}") from error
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
