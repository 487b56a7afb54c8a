"""scripts/setup.sh, on a PATH that holds only stand-ins for the system's tools."""

import subprocess

from support import ROOT, CommandTest


class SetupTest(CommandTest):
    def stand_in(self, name, script):
        (self.folder / self.write(name, f"#!/bin/sh\n{script}\n")).chmod(0o755)

    def set_up_machine(self, lacking, user_id=0, tools=("apt-get", "sudo")):
        """Runs the script for the test group. Returns its result and the commands it ran."""
        self.write("log", "")
        self.stand_in("python3", "true")
        self.stand_in("pkg-config", f'[ "$2" != "{lacking}" ]')
        self.stand_in("id", f"echo {user_id}")
        self.stand_in("env", 'shift; "$@"')
        for tool in tools:
            self.stand_in(tool, f'echo {tool} "$@" >> log')
        result = subprocess.run(
            [ROOT / "scripts/setup.sh", "test"],
            env={"PATH": str(self.folder)},
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        return result, self.read("log").decode().splitlines()

    def test_nothing_is_installed_when_nothing_is_missing(self):
        result, commands = self.set_up_machine(lacking="")
        self.assertEqual((result.returncode, result.stderr, commands), (0, "", []))

    def test_root_installs_only_what_is_missing(self):
        result, commands = self.set_up_machine(lacking="cmocka")
        self.assertEqual(result.returncode, 0)
        self.assertRegex(commands[-1], "^apt-get install .*recommends libcmocka-dev$")

    def test_other_users_go_through_sudo(self):
        _, commands = self.set_up_machine(lacking="cmocka", user_id=1000)
        self.assertRegex(commands[-1], "^sudo .*apt-get install .* libcmocka-dev$")

    def test_other_systems_are_told_the_packages(self):
        result, commands = self.set_up_machine(lacking="cmocka", tools=[])
        self.assertEqual((result.returncode, commands), (1, []))
        self.assertIn("libcmocka-dev", result.stderr)
