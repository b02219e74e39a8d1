"""The wheel, built from the source archive and used outside the checkout."""

import shutil
import site
import sys
import tarfile
import venv
import zipfile

import pytest

from tools.installs import ROOT, User, run

OFFLINE = ("--no-deps", "--no-index", "--disable-pip-version-check", "--no-cache-dir")


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "-t", "sdist", "-d", folder, folder=ROOT)
    [archive] = folder.glob("*.tar.gz")
    build = ("-m", "pip", "wheel", *OFFLINE, "--no-build-isolation")
    run(sys.executable, *build, archive, folder=folder)
    return folder


def test_the_archive_has_the_source_and_the_manual(dist):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        folders = {name.split("/")[1] for name in archive.getnames() if name.count("/") > 1}
    assert folders == {"src", "docs", "examples"}


def test_the_wheel_is_pure_and_has_the_whole_package_and_nothing_else(dist):
    [wheel] = dist.glob("plait-*-py3-none-any.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name for name in archive.namelist() if ".dist-info/" not in name}
    files = [x for x in ROOT.glob("src/plait/**/*.*") if x.suffix in (".py", ".c", ".h", ".txt")]
    assert names == {"plait/py.typed", *(x.relative_to(ROOT / "src").as_posix() for x in files)}


@pytest.mark.skipif(not shutil.which("cc"), reason="The C library needs a C compiler.")
def test_programs_run_from_the_wheel(dist, tmp_path):
    environment = tmp_path / "environment"
    venv.create(environment, symlinks=True)
    # This lends the dependencies but not the checkout, since the .pth files there are not read.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "dependencies.pth").write_text("\n".join(site.getsitepackages()))
    install = ("-m", "pip", "install", *OFFLINE, "--ignore-installed", "--no-compile")
    run(environment / "bin" / "python", *install, *dist.glob("*.whl"), folder=tmp_path)

    user = User(tmp_path / "work", environment)
    user.expect("plait python -c 'import plait; print(*plait.__path__)'", str(packages / "plait"))
    user.run_four_kinds_of_program()
