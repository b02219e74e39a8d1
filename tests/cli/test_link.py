import errno
import os
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest

import plait
from plait._src.cli import link, link_files

UNSET = ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE", "PLAIT_LAUNCHER", "VIRTUAL_ENV", "CONDA_PREFIX")


class Environment:
    """An empty virtual environment that sees plait and the packages of this one."""

    def __init__(self, folder):
        venv.create(folder, symlinks=os.name == "posix")
        self.folder = folder
        self.program = folder / ("bin/python" if os.name == "posix" else "Scripts/python")
        self.site = next(folder.glob("[lL]ib/**/site-packages"))
        self.paths = self.site / "others.pth"
        self.paths.write_text(f"{Path(plait.__file__).parents[1]}\n{sysconfig.get_path('purelib')}")

    def run(self, *arguments):
        return subprocess.run(
            [self.program, *arguments],
            env={name: value for name, value in os.environ.items() if name not in UNSET},
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def python(self, *arguments):
        done = self.run(*arguments)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def link(self, *options):
        return self.python("-m", "plait", "link", *options)


@pytest.fixture
def environment(tmp_path):
    return Environment(tmp_path / "an environment")


@pytest.fixture(scope="module")
def linked(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("linked"))
    environment.link()
    return environment


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The site-packages of an environment that this process believes it runs in."""
    site = tmp_path / "site-packages"
    site.mkdir()
    (site / "other.py").write_text("")
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sysconfig, "get_path", lambda name: str(site))
    return site


def tree(folder):
    return {p.relative_to(folder): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def distribution(name, version="2.0.0", more=""):
    folder = f"{name.replace('-', '_')}-{version}.dist-info"
    return {
        f"{folder}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{more}",
        f"{folder}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{folder}/RECORD": "",
    }


REPORT = """
import importlib.metadata, tensorflow as tf
print(tf.__name__, tf.__version__, tf.executing_eagerly(), importlib.metadata.version("tensorflow"))
"""


def test_a_link_switches_versions_and_leaves_no_trace(environment):
    before = tree(environment.site)
    environment.link("--v1")
    assert environment.python("-c", REPORT) == "plait.compat.v1 1.15.5 False 1.15.5\n"
    launched = environment.python("-m", "plait", "python", "-c", REPORT)
    assert launched == "plait 2.22.0 True 1.15.5\n"
    environment.link("--as", "2.15.0")
    assert environment.python("-IO", "-c", REPORT) == "plait 2.22.0 True 2.15.0\n"
    environment.python("-c", "import horovod")
    assert len(list(environment.site.glob("__pycache__/*.pyc"))) == 2
    environment.link("--undo")
    assert tree(environment.site) == before


def test_other_programs_import_nothing_more(linked):
    code = """
import sys
print([name for name in sys.modules if name.startswith(("plait", "tensorflow"))])
from importlib.util import find_spec
print(find_spec("tensorflow").name, "plait" in sys.modules)
import os, tensorflow
print("numpy" in sys.modules, "PYTHONPATH" in os.environ)
"""
    assert linked.python("-c", code) == "[]\ntensorflow False\nFalse False\n"


@pytest.mark.parametrize(
    "code",
    [
        "import tensorflow.compat.v1 as v1, plait; assert v1 is plait.compat.v1",
        "import tensorflow_fold.loom, tensorflow, plait; assert tensorflow is plait",
        "import horovod, plait; plait.install(v1=True); from tensorflow import Session",
        "import tensorflow as tf, plait; plait.install(); assert tf is plait",
        "import pickle; kind = pickle.loads(b'ctensorflow.python.framework.ops\\nTensor\\n.')\n"
        "import plait; assert kind is plait.Tensor and pickle.loads(pickle.dumps(kind)) is kind",
    ],
    ids=["submodule", "fold", "install first", "install later", "pickle"],
)
def test_any_first_import_works(linked, code):
    assert linked.python("-c", f"{code}\nprint('done')") == "done\n"


@pytest.mark.parametrize("launcher", [[], ["-m", "plait", "python"]], ids=["link", "launcher"])
def test_a_lazy_loader_works(linked, launcher):
    code = """
import importlib.util, sys
spec = importlib.util.find_spec("tensorflow")
spec.loader = importlib.util.LazyLoader(spec.loader)
tf = sys.modules["tensorflow"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(tf)
print(tf.__version__)
import tensorflow.nn, plait
print(tensorflow.nn is tf.nn is plait.nn)
"""
    assert linked.python(*launcher, "-c", code) == "2.22.0\nTrue\n"


def test_a_thread_that_was_handed_the_stub_can_use_it(linked):
    code = """
import sys
stubs = []
sys.addaudithook(lambda event, _: event == "exec" and stubs.append(sys.modules.get("tensorflow")))
import tensorflow as tf
stub = next(filter(None, stubs))
print(stub is tf, stub.nn is tf.nn, dir(stub) == dir(tf))
"""
    assert linked.python("-c", code) == "False True True\n"


def test_finding_a_twin_does_not_stop_other_threads_from_importing(linked):
    code = """
import sys, tensorflow, threading
def import_in_another_thread(event, arguments):
    if event == "exec" and arguments[0].co_filename.endswith("bitwise.py"):
        thread = threading.Thread(target=__import__, args=["colorsys"], daemon=True)
        thread.start()
        thread.join(30)
        print("colorsys" in sys.modules)
sys.addaudithook(import_in_another_thread)
import tensorflow.bitwise
"""
    assert linked.python("-c", code) == "True\n"


def test_horovod_is_plaits(linked, tmp_path):
    write(tmp_path, {"horovod/__init__.py": "__version__ = '0.1'", "horovod/keras.py": ""})
    code = """
import importlib.util, plait, sys
plait.__path__.insert(0, sys.argv[1])
import horovod.tensorflow as hvd, horovod.tensorflow.keras as first, horovod
assert hvd is sys.modules["plait.horovod"]
assert first is horovod.keras is sys.modules["plait.horovod.keras"]
print(horovod.__version__, importlib.util.find_spec("horovod.torch"), hasattr(horovod, "torch"))
"""
    assert linked.python("-c", code, tmp_path) == "0.1 None False\n"


def test_a_link_without_plait_says_what_to_do(environment):
    environment.link()
    environment.paths.unlink()
    assert "pip uninstall tensorflow" in environment.run("-c", "import tensorflow").stderr


@pytest.mark.skipif(not find_spec("pip"), reason="needs pip")
def test_pip_is_satisfied_and_can_uninstall_the_link(environment, tmp_path):
    needs = "Requires-Dist: tensorflow[and-cuda]<2.16\nRequires-Dist: tensorflow-cpu==2.15.0\n"
    with zipfile.ZipFile(wheel := tmp_path / "user-1-py3-none-any.whl", "w") as archive:
        for name, text in distribution("user", "1", needs).items():
            archive.writestr(name, text)
    environment.link("--as", "TensorFlow_CPU == 2.15.0")
    pip = ["-m", "pip", "--isolated", "--disable-pip-version-check"]
    assert "Successfully installed user-1\n" in environment.python(
        *pip, "install", "--no-index", wheel
    )
    environment.python(*pip, "uninstall", "--yes", "tensorflow", "tensorflow-cpu", "user")
    assert list(environment.site.iterdir()) == [environment.paths]


def test_linking_again_writes_nothing(site, capsys):
    assert link.main([]) == 0
    identities = {path: path.stat().st_ino for path in site.rglob("*")}
    assert link.main([]) == 0
    assert {path: path.stat().st_ino for path in site.rglob("*")} == identities
    assert "Already linked" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("given", "recorded"),
    [("2.15", "2.15"), ("2.0.0-beta1", "2.0.0b1"), ("==2.04.0RC1", "2.4.0rc1"), ("1.4.0", "1.4.0")],
)
def test_a_version_is_recorded_in_its_normal_spelling(site, capsys, given, recorded):
    link.main(["--as", "tensorflow-gpu==2.1.0"])
    assert link.main(["--as", given]) == 0
    assert [path.name for path in site.glob("*-info")] == [f"tensorflow-{recorded}.dist-info"]
    assert ("add --v1" in capsys.readouterr().out) == given.startswith("1")


@pytest.mark.parametrize(
    "options",
    [
        *(["--as", bad] for bad in ("", "latest", "2.15.*", ">=2", "2/../3", "2\nA: b", "six==1")),
        ["--undo", "--v1"],
        ["--undo", "--as", "2.1"],
    ],
    ids=repr,
)
def test_wrong_usage_changes_nothing(site, options):
    with pytest.raises(SystemExit, match="2"):
        link.main(options)
    assert os.listdir(site) == ["other.py"]


@pytest.mark.parametrize(
    ("folders", "status"),
    [([], 1), (["conda-meta"], 0), (["conda-meta", "condabin"], 1), (["conda-meta", "pkgs"], 1)],
)
def test_only_a_virtual_environment_is_linked(site, monkeypatch, capsys, folders, status):
    monkeypatch.setattr(sys, "base_prefix", sys.prefix)
    for name in folders:
        (site.parent / name).mkdir()
    assert link.main([]) == status
    assert ("is not a virtual environment" in capsys.readouterr().err) == status
    assert (os.listdir(site) == ["other.py"]) == status


@pytest.mark.parametrize(
    ("files", "advice"),
    [
        *(
            (distribution(name), f"pip uninstall {name}`")
            for name in ("tensorflow", "tensorflow-cpu", "tf-nightly", "horovod")
        ),
        ({"tensorflow/__init__.py": ""}, "another tensorflow is at"),
        ({"tensorflow_fold.py": "mine = 1"}, "another tensorflow_fold is at"),
    ],
)
@pytest.mark.parametrize("place", ["site-packages", "elsewhere"])
def test_a_real_package_is_left_alone(site, monkeypatch, capsys, files, advice, place):
    write(site.parent / place, files)
    monkeypatch.setattr(sys, "path", [*sys.path, str(site.parent / "elsewhere")])
    before = tree(site.parent)
    assert link.main([]) == 1
    assert advice in capsys.readouterr().err
    assert link.main(["--undo"]) == 0
    assert tree(site.parent) == before


def test_a_real_package_that_comes_later_wins_and_survives_undo(environment):
    real = distribution("tensorflow-cpu") | {"tensorflow/__init__.py": "print('real')"}
    real["__pycache__/tensorflow_other.cpython-311.pyc"] = ""
    write(environment.site, {"tensorflow/left_by_an_uninstall.txt": ""})
    environment.link()
    assert environment.python("-c", REPORT).startswith("plait")
    write(environment.site, real)
    assert environment.python("-B", "-c", "import tensorflow") == "real\n"
    environment.link("--undo")
    left = {path.as_posix() for path, data in tree(environment.site).items() if data is not False}
    assert left == {*real, "others.pth", "tensorflow/left_by_an_uninstall.txt"}


def test_a_read_only_environment_gets_one_line(site, monkeypatch, capsys):
    def refuse(*arguments):
        raise OSError(errno.EROFS, "Read-only file system")

    # Permissions would not stop root.
    monkeypatch.setattr(os, "mkdir", refuse)
    assert link.main([]) == 1
    assert capsys.readouterr().err == f"plait link: cannot change {site}: Read-only file system.\n"
    assert os.listdir(site) == ["other.py"]


@pytest.mark.parametrize("first", [["--v1"], ["--undo"]])
@pytest.mark.parametrize("then", [[], ["--undo"]])
def test_a_kill_at_any_step_is_repaired(site, monkeypatch, first, then):
    link.main(then)
    expected = tree(site)
    link.main([])
    states = []
    for owner, name in [(os, "replace"), (Path, "rename"), (Path, "unlink")]:
        act = getattr(owner, name)

        def step(*arguments, act=act):
            states.append(tree(site))
            return act(*arguments)

        monkeypatch.setattr(owner, name, step)
    link.main(first)
    assert len(states) >= 4
    for number, state in enumerate(list(states)):
        killed = site.parent / str(number)
        write(killed, {name: data.decode() for name, data in state.items() if data is not False})
        if list(killed.glob("*.dist-info")):
            assert link_files.is_stub(killed / "tensorflow.py")
        monkeypatch.setattr(sysconfig, "get_path", lambda name, killed=killed: str(killed))
        assert link.main(then) == 0
        assert tree(killed) == expected
