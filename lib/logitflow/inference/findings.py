"""What a method of inference finds, as arrays with an entry for each column or test."""

from dataclasses import dataclass

import numpy as np

from logitflow.core.arrays import Array


@dataclass(frozen=True)
class Findings:
    """NaN stands for a number that cannot be given."""

    theta: Array
    root: Array  # the covariance is root rootᵀ
    errors: Array
    bounds: Array  # low and high, side by side
    p_values: Array
    is_wald: Array  # where Wald's interval stands in for the profile's
    is_rough: Array  # where it does, with Wald's test, only because the profile costs too much
    statistics: Array  # of the joint tests
    joint_p_values: Array

    @classmethod
    def unknown(cls, size: int, tests: int) -> "Findings":
        shapes = size, (size, size), size, (size, 2), size, tests, tests
        theta, root, errors, bounds, p_values, *joint = (np.full(each, np.nan) for each in shapes)
        return cls(
            theta,
            root,
            errors,
            bounds,
            p_values,
            np.zeros(size, bool),
            np.zeros(size, bool),
            *joint,
        )

    def fill(self, part: "Findings", sources: Array, targets: Array, tests: Array) -> None:
        """With what was found for some of the columns, and some of the tests."""
        self.root[targets] = np.pad(
            part.root[sources], [(0, 0), (0, len(self.root) - len(part.root))]
        )
        self.errors[targets], self.bounds[targets] = part.errors[sources], part.bounds[sources]
        self.p_values[targets] = part.p_values[sources]
        self.is_wald[targets] = part.is_wald[sources]
        self.is_rough[targets] = part.is_rough[sources]
        self.statistics[tests], self.joint_p_values[tests] = part.statistics, part.joint_p_values
