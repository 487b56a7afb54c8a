"""Imports, threads, fork and Ctrl-C."""

import logging
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from python_support import PythonTest, topic_data
from textgraft import TextClassifier

X, Y = topic_data(900)


class ProcessTest(PythonTest):
    def test_importing_loads_no_more_than_is_needed(self):
        printed = self.run_python("""
            import sys, textgraft
            print("numpy" in sys.modules)
            from textgraft import TextClassifier
            print([name for name in ("pandas", "scipy", "sklearn") if name in sys.modules])
        """)
        self.assertEqual(printed, "False\n[]")

    def test_the_command_sets_a_brief_spin_before_openmp_loads(self):
        printed = self.run_python("""
            import os, runpy, sys
            del os.environ["OMP_WAIT_POLICY"]
            os.environ["OMP_DISPLAY_ENV"] = "verbose"
            os.dup2(1, 2)
            sys.argv[1:] = ["--version"]
            runpy.run_module("textgraft", run_name="__main__")
        """)
        self.assertIn("GOMP_SPINCOUNT = '2000'", printed)

    def test_threads_share_a_model(self):
        classifier = TextClassifier("textgcn", epochs=3).fit(X, Y)
        with ThreadPoolExecutor(4) as pool:
            for result in pool.map(classifier.predict_proba, [X] * 8):
                np.testing.assert_array_equal(result, classifier.predict_proba(X))

    def test_a_forked_child_trains_and_predicts_on_threads_as_its_parent_did(self):
        self.train()
        printed = self.run_python("""
            import os, signal
            from textgraft import TextClassifier
            def work():
                classifier = TextClassifier(threads=2).fit("train.csv")
                return classifier.predict(["invoice"] * 50_000)[-1]
            work()
            if os.fork() == 0:
                signal.alarm(60)
                print(work(), flush=True)
                os._exit(0)
            os.wait()
            print(work())
        """)
        self.assertEqual(printed, "billing\nbilling")

    def test_ctrl_c_stops_endless_work_and_the_model_still_answers(self):
        self.train()
        printed = self.run_python("""
            import os, signal, threading
            from textgraft import TextClassifier
            signal.signal(signal.SIGINT, signal.default_int_handler)
            classifier = TextClassifier.load("model.tg")
            classifier.set_params(method="textgcn", epochs=100_000, patience=0, graph_width=2048)
            texts = ["invoice " * 100_000] * 1_000_000
            for work, data in (classifier.fit, "train.csv"), (classifier.predict, texts):
                threading.Timer(0.5, os.kill, [os.getpid(), signal.SIGINT]).start()
                try:
                    work(data)
                except KeyboardInterrupt:
                    print(classifier.predict(["invoice"])[0])
        """)
        self.assertEqual(printed, "billing\nbilling")

    def test_with_keep_partial_ctrl_c_ends_training_with_a_model(self):
        self.train()
        printed = self.run_python("""
            import logging, os, signal, sys, threading
            from textgraft import TextClassifier
            signal.signal(signal.SIGINT, signal.default_int_handler)
            ctrl_c = threading.Timer(0.1, os.kill, [os.getpid(), signal.SIGINT])
            logging.basicConfig(level="INFO", stream=sys.stdout)
            logging.getLogger("textgraft").addFilter(
                lambda record: ctrl_c.start() if record.getMessage().startswith("computing with")
                else record.levelname == "WARNING"
            )
            endless = TextClassifier("textgcn", epochs=100_000, patience=0, keep_partial=True)
            print(len(endless.fit("train.csv").classes_))
        """)
        self.assertRegex(printed, "interrupted.*\n3$")


class GilTest(PythonTest):
    def states_seen_during(self, work, states):
        """The values of states[-1] that this thread sees while `work` runs on another."""
        self.addCleanup(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(1000)  # the GIL now changes hands only when it is given up
        worker = threading.Thread(target=work)
        worker.start()
        seen = set()
        while worker.is_alive():
            seen.add(states[-1])
            time.sleep(0.001)
        return seen

    def test_prediction_releases_the_gil(self):
        classifier, states = TextClassifier().fit(X, Y), ["before"]

        def work():
            states.append("predicting")
            classifier.predict(["invoice " * 1_000_000] * 10)
            states.append("after")

        self.assertIn("predicting", self.states_seen_during(work, states))

    def test_training_releases_the_gil(self):
        states, logger = ["before"], logging.getLogger("textgraft")
        with self.assertLogs(logger):
            logger.handlers[0].addFilter(lambda record: states.append(record.getMessage()) or True)
            seen = self.states_seen_during(lambda: TextClassifier().fit(X * 10, Y * 10), states)
        self.assertTrue(any(state.startswith("training fast") for state in seen), seen)
