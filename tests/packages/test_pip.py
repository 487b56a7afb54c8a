"""The wheel, and a build from git, each in a virtual environment that holds nothing else."""

import re
import sys
import tempfile
import zipfile

from package_support import TICKETS, PackageTest, built_package, run
from support import BUILD, ROOT

SCRIPT = """
import sys
from textgraft import TextClassifier
print(TextClassifier().fit(sys.argv[1]).predict(["I was charged twice"])[0])
print(open("/proc/self/maps").read())
"""


class PipTest(PackageTest):
    def install_and_use(self, requirement, **variables):
        """Returns the paths of the shared libraries that Python loaded."""
        programs = self.folder / "venv/bin"
        run(sys.executable, "-m", "venv", "--without-pip", programs.parent)
        pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
        self.run_here(*pip, "install", "--no-compile", "--no-cache-dir", requirement, **variables)
        self.assert_trains_and_predicts(programs / "textgraft")
        label, *maps = self.run_here(programs / "python", "-c", SCRIPT, TICKETS).split()
        self.assertEqual(label, "billing")
        return {word for word in maps if ".so" in word}

    def test_the_wheel_works_with_the_libraries_that_it_carries(self):
        loaded = self.install_and_use(built_package("*.whl"))
        for name in ("dnnl", "gomp", "jansson", "utf8proc", "stemmer", "csv", "zip", "pcre2"):
            (path,) = (path for path in loaded if f"/lib{name}" in path)
            self.assertIn("/textgraft.libs/", path)

    def test_the_wheel_holds_licences_and_types_and_suits_any_python(self):
        wheel = built_package("*.whl")
        self.assertIn("-cp310-abi3-manylinux_", wheel.name)
        with zipfile.ZipFile(wheel) as archive:
            names = "\n".join(archive.namelist())
        libraries = re.findall(r"\.libs/lib", names)
        self.assertEqual(len(re.findall(r"/licenses/bundled/.*\.txt", names)), len(libraries))
        for name in ("licenses/LICENSE", "bundled/Apache-2.0", "textgraft/py.typed", "_core.pyi"):
            self.assertIn(name, names)

    def test_pip_builds_the_last_commit_from_git(self):
        # With the same relative paths as in `make wheel`, ccache can reuse that build.
        scratch = self.enterContext(tempfile.TemporaryDirectory(dir=BUILD))
        paths = {"TMPDIR": scratch, "CCACHE_BASEDIR": ROOT, "SKBUILD_BUILD_DIR": "build-wheel"}
        self.install_and_use(f"git+{ROOT.as_uri()}", **paths)
