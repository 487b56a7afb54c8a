"""Help, wrong usage, and the pages that must agree with the program."""

import re
import subprocess

from support import BUILD, ROOT, CommandTest, topic_rows

COMMANDS = ["train", "predict", "eval", "inspect", "embed", "explain", "audit", "distill", "serve"]


class Usage(CommandTest):
    def test_help_and_version(self):
        overview = self.run_command("--help").stdout
        for name in COMMANDS:
            self.assertIn(f"textgraft {name}", overview)
            text = self.run_command(name, "--help").stdout
            self.assertEqual(text, self.run_command("help", name).stdout)
            self.assertLessEqual(max(map(len, text.splitlines())), 100)
        self.assertRegex(self.run_command("--version").stdout, r"^textgraft \d+\.\d+\.\d+\n$")
        self.assertEqual(self.run_command(status=2).stderr, overview)

    def test_wrong_usage_ends_with_status_2(self):
        for arguments, saying in [
            ("fit", "unknown command 'fit'"),
            ("train", "usage: textgraft train"),
            ("train a.csv", "-o MODEL"),
            ("train a.csv -o", "-o needs a value"),
            ("train a.csv b.csv -o m", "unexpected 'b.csv'"),
            ("train a.csv -o m --top-k 2", "unknown option '--top-k'"),
            ("train a.csv -o m --method svm", "must be one of fast"),
            ("train a.csv -o m --seed x", "seed must be an integer"),
            ("train a.csv -o m --target-precision 95", "from 0 to 1"),
            ("train a.csv -o m --set seed", "KEY=VALUE"),
            ("train a.csv -o m --set colour=red", "no setting 'colour'"),
            ("train - -o m --valid -", "only one file"),
            ("predict m --top-k 0", "--top-k must be"),
            ("predict m --format xml", "tsv, csv or jsonl"),
            ("eval m", "usage: textgraft eval"),
        ]:
            with self.subTest(arguments):
                self.assert_fails(*arguments.split(), saying=saying, status=2)

    def test_options_go_anywhere_and_two_hyphens_end_them(self):
        self.write_csv("-odd.csv", topic_rows(30))
        result = self.run_command("train", "--quiet", "--output=m.tg", "--", "-odd.csv")
        self.assertEqual(result.stdout + result.stderr, "")
        self.assertTrue((self.folder / "m.tg").exists())


class Pages(CommandTest):
    def test_the_settings_page_is_current(self):
        page = subprocess.check_output([BUILD / "tests/settings_page"], text=True)
        self.assertEqual(
            (ROOT / "docs/settings.md").read_text(),
            page,
            "run build/tests/settings_page > docs/settings.md",
        )
        help_text = "".join(
            self.run_command(name, "--help").stdout for name in ("train", "embed", "augment")
        )
        for setting in re.findall(r"^\| `(\w+)`", page, re.MULTILINE):
            self.assertIn(f"  {setting}=", help_text)

    def test_the_command_page_names_every_flag(self):
        page = (ROOT / "docs/command.md").read_text()
        for name in COMMANDS:
            for flag in re.findall(r"--[a-z-]+", self.run_command(name, "--help").stdout):
                self.assertIn(flag, page)

    def test_the_c_example_runs_and_agrees_with_the_command(self):
        source = (ROOT / "tests/tools/api_example.c").read_text()
        self.assertIn(source, (ROOT / "docs/c-api.md").read_text())
        text = "refund my invoice"
        answer = self.predict(self.train(), [text])[0]
        printed = subprocess.check_output(
            [BUILD / "tests/api_example", "train.csv", "c.tg", text], cwd=self.folder, text=True
        )
        self.assertEqual(printed, f"billing {answer['confidence']:.6f}\n")
        self.assertEqual(self.read("c.tg"), self.read("model.tg"))
