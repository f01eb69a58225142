import pytest

from tests.upgrade import dumps
from tests.upgrade.release import HERE, Release


@pytest.fixture(params=sorted(path.name for path in (HERE / "releases").iterdir()))
def release(request, mole, size):
    folder = HERE / "releases" / request.param / size
    dumps.restore(mole, folder)
    release = Release(folder)
    for name, cursor in release.cursors.items():
        (mole.folder / f"{name}.cursor").write_text(cursor["file"])
    return release
