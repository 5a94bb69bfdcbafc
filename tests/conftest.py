import pytest
from hypothesis import HealthCheck, settings

from helpers import COURSE, Project

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def course():
    """The course's data by name, as (raw columns, labels)."""
    import numpy as np

    if not COURSE.is_dir():
        pytest.skip(f"the course's data is not in {COURSE}; set COURSE_DATA to its folder")
    tables = {
        name: np.loadtxt(COURSE / f"{name}.txt", delimiter=",") for name in ("ex2data1", "ex2data2")
    }
    data = {name: (table[:, :2], table[:, 2]) for name, table in tables.items()}
    return data | {"ex4": (np.loadtxt(COURSE / "ex4x.dat"), np.loadtxt(COURSE / "ex4y.dat"))}


@pytest.fixture(params=["newton", "bfgs"])
def solver(request):
    return request.param


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")
