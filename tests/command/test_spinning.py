"""The command starts itself again with a brief spin, where that is safe."""

import os
import re

from support import CommandTest


class SpinningTest(CommandTest):
    def loads(self, setting, **variables):
        """An OpenMP setting's value at each load of the runtime."""
        plain = {name: value for name, value in os.environ.items() if "OMP_" not in name}
        environment = plain | variables | {"OMP_DISPLAY_ENV": "verbose"}
        printed = self.run_command("train", "--help", env=environment).stderr
        return re.findall(rf" {setting} = '(\d+)'", printed)

    def test_the_spin_is_brief_unless_one_is_given(self):
        self.assertEqual(self.loads("GOMP_SPINCOUNT")[-1], "2000")
        self.assertEqual(set(self.loads("GOMP_SPINCOUNT", GOMP_SPINCOUNT="77")), {"77"})

    def test_bound_threads_keep_every_cpu(self):
        threads = self.loads("OMP_NUM_THREADS", OMP_PROC_BIND="true")
        self.assertEqual(int(threads[-1]), len(os.sched_getaffinity(0)))
