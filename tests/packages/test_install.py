"""`make install` into a staging folder, and the Debian package."""

import os
import re
import shlex
import shutil
import tempfile
import unittest
from pathlib import Path

from package_support import PackageTest, built_package, run
from support import BUILD, ROOT


class InstallTest(PackageTest):
    @classmethod
    def setUpClass(cls):
        staging = cls.enterClassContext(tempfile.TemporaryDirectory())
        run("make", "install", f"BUILD={BUILD}", "PREFIX=/opt/tg", f"DESTDIR={staging}", cwd=ROOT)
        cls.prefix = Path(staging, "opt/tg")
        cls.lib, cls.share = cls.prefix / "lib", cls.prefix / "share"
        cls.examples = cls.share / "doc/textgraft/examples"

    def assert_classifies(self, program, **variables):
        printed = self.run_here(program, self.train(), "invoice refund", **variables)
        self.assertRegex(printed, r"^billing\t[01]\.\d{6}\t\n$")

    def test_the_command_trains_and_predicts(self):
        self.assert_trains_and_predicts(self.prefix / "bin/textgraft")

    def test_the_shared_library_exports_the_header_and_nothing_else(self):
        header = (self.prefix / "include/textgraft.h").read_text()
        declared = re.findall(r"^TG_API [^(]*?(\w+)\(", header, re.MULTILINE)
        symbols = run("nm", "--dynamic", "--defined-only", self.lib / "libtextgraft.so")
        self.assertCountEqual([line.split()[-1] for line in symbols.splitlines()], declared)
        self.assertRegex(
            run("readelf", "-d", self.lib / "libtextgraft.so"), r"soname.*\.so\.0\.\d+]"
        )

    def test_pkg_config_links_either_library(self):
        def compile_with(*options, library="-ltextgraft"):
            flags = run("pkg-config", *options, "textgraft", PKG_CONFIG_PATH=self.lib / "pkgconfig")
            flags = shlex.split(flags.replace("-ltextgraft", library))
            self.run_here("cc", self.examples / "classify.c", *flags, "-o", "classify")

        compile_with("--cflags", "--libs")
        self.assert_classifies("./classify", LD_LIBRARY_PATH=self.lib)
        compile_with("--cflags", "--libs", "--static", library="-l:libtextgraft.a")
        self.assert_classifies("./classify")

    def test_cmake_links_either_library(self):
        self.run_here("cmake", self.examples, f"-DCMAKE_PREFIX_PATH={self.prefix}")
        self.run_here("cmake", "--build", ".")
        self.assert_classifies("./classify")
        self.assert_classifies("./classify_static")

    def test_the_manual_page_holds_every_word_of_the_help(self):
        page = self.share / "man/man1/textgraft.1"
        self.assertEqual(run("sh", "-c", 'groff -man -ww -z "$0" 2>&1', page), "")
        printed = run("groff", "-man", "-Tascii", "-P-cbou", "-rLL=2000n", page)
        headings = {"Usage:", "Options", "Settings", "defaults:"}
        for name in re.findall(r"^  textgraft (\w+)", self.run_command("--help").stdout, re.M):
            words = set(self.run_command(name, "--help").stdout.split()) - headings
            self.assertEqual(words - set(printed.split()), set(), name)

    def bash_offers(self, line):
        script = """source "$0"; COMP_WORDS=("$@"); compopt() { :; }
            _textgraft textgraft "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
        file = self.share / "bash-completion/completions/textgraft"
        return run("bash", "-c", script, file, *line.split(" ")).split()

    def fish_offers(self, line):
        file = self.share / "fish/vendor_completions.d/textgraft.fish"
        script = "source $argv[1]; complete --do-complete $argv[2]"
        printed = self.run_here("fish", "--no-config", "-c", script, file, line, HOME=self.folder)
        return [offer.partition("\t")[0] for offer in printed.splitlines()]

    def zsh_offers(self, line):
        """Presses Tab in a pseudo-terminal. Only a sole offer shows, as the word that it leaves."""
        script = """zmodload zsh/zpty; zpty shell zsh -f
            zpty -w shell "fpath+=($0); autoload compinit; compinit -u -D"
            zpty -w shell 'textgraft() { print -r -- "${@[-1]}" > offers; exit }'
            zpty -w shell "$1"$'\\t'
            zpty -r shell >/dev/null; cat offers"""
        return self.run_here("zsh", "-fc", script, self.share / "zsh/site-functions", line).split()

    def test_each_shell_completes_commands_flags_and_values(self):
        for offers in (self.bash_offers, self.fish_offers, self.zsh_offers):
            for line, expected in {
                "textgraft pre": "predict",
                "textgraft train data.csv --unl": "--unlabeled",
                "textgraft aug": "augment",
                "textgraft augment --tr": "--translator",
                "textgraft serve --device cu": "cuda",
                "textgraft train --method xl": "xlgnet",
                "textgraft train --set bigr": "bigram_weight=",
                "textgraft predict model.tg --format js": "jsonl",
            }.items():
                with self.subTest(shell=offers.__name__, line=line):
                    self.assertEqual(offers(line), [expected])


class DebTest(PackageTest):
    def test_it_depends_on_what_is_linked_and_on_what_is_loaded_later(self):
        depends = run("dpkg-deb", "--field", built_package("*.deb"), "Depends")
        for package in ("libdnnl", "libgomp", "libcurl", "libmicrohttpd"):
            self.assertIn(package, depends)

    @unittest.skipUnless(os.geteuid() == 0, "only root can install it")
    @unittest.skipIf(shutil.which("textgraft"), "it would replace an installed textgraft")
    def test_once_installed_the_command_and_the_library_work(self):
        self.addCleanup(run, "dpkg", "--purge", "textgraft")
        run("dpkg", "--install", built_package("*.deb"))
        self.assert_trains_and_predicts("/usr/bin/textgraft")
        flags = shlex.split(run("pkg-config", "--cflags", "--libs", "textgraft"))
        self.run_here("cc", ROOT / "examples/classify.c", *flags, "-o", "classify")
        self.assertRegex(self.run_here("./classify", "tickets.tg", "charged twice"), "^billing")
