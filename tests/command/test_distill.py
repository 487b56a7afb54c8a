"""`distill`: the student gains what the teacher knows, and is calibrated on true labels."""

import random

from neural_support import NeuralTest, rows
from support import TOPICS, CommandTest, topic_rows

NARROW = {label: " ".join(words.split()[:2]) for label, words in TOPICS.items()}
OTHER = {label: " ".join(words.split()[2:]) for label, words in TOPICS.items()}


class Distill(CommandTest):
    def unlabeled(self, texts):
        return self.write_csv("pool.csv", [(text,) for text, _ in texts], header=("text",))

    def distill(self, teacher, data, *arguments):
        self.run_command("distill", teacher, data, "-o", "student.tg", *arguments)
        return self.report("inspect", "student.tg")

    def test_the_student_learns_words_that_only_the_teacher_knows(self):
        teacher = self.train(topic_rows(150), model="teacher.tg")
        few = topic_rows(90, seed=1, topics=NARROW)
        test = self.write_csv("test.csv", topic_rows(90, seed=2, topics=OTHER))
        self.assertLess(self.report("eval", self.train(few), test)["accuracy"], 0.6)
        more = topic_rows(200, seed=3, topics=OTHER)
        data = self.write_csv("few.csv", few + [(text, "") for text, _ in more[:50]])
        pool = self.unlabeled([*more, *few, ("zzqx", "")])
        student = self.distill(teacher, data, "--unlabeled", pool)
        self.assertGreater(self.report("eval", "student.tg", test)["accuracy"], 0.95)
        self.assertEqual((student["method"], student["distillation"]["texts"]), ("fast", 200))

    def test_confidence_and_thresholds_come_from_true_labels(self):
        """The student copies its teacher perfectly, but a third of the true labels are random."""
        teacher = self.train(topic_rows(150), model="teacher.tg")
        data = self.write_csv("noisy.csv", topic_rows(1000, seed=1, noise=0.35))
        valid = self.write_csv("valid.csv", topic_rows(300, seed=4, noise=0.35))
        pool = self.unlabeled(topic_rows(3000, seed=2))
        for more, held_out in (([], 200), (["--valid", valid], 300)):
            student = self.distill(
                teacher, data, "--unlabeled", pool, "--target-precision=.95", *more
            )
            self.assertAlmostEqual(student["held_out"]["documents"], held_out, delta=2)
            answers = self.predict("student.tg", [text for text, _ in topic_rows(60, seed=3)])
            self.assertAlmostEqual(sum(a["confidence"] for a in answers) / 60, 0.77, delta=0.08)
            self.assertGreater(sum(a["abstain"] for a in answers), 50)

    def test_multi_label(self):
        singles, others = topic_rows(150), topic_rows(151, seed=3)[1:]
        pairs = [(f"{a} {b}", f"{x};{y}") for (a, x), (b, y) in zip(singles, others, strict=True)]
        teacher = self.train(singles + pairs, "--multi-label", model="teacher.tg")
        data = self.write_csv("few.csv", random.Random(0).sample(singles + pairs, 60))
        self.distill(teacher, data, "--unlabeled", self.unlabeled(pairs + singles))
        [answer] = self.predict("student.tg", ["late parcel courier, refund my invoice payment"])
        self.assertCountEqual(answer["labels"], ["shipping", "billing"])

    def test_refusals(self):
        teacher = self.train(model="teacher.tg")
        pool = self.unlabeled(topic_rows(9, seed=1))
        sales = self.write_csv("sales.csv", [*topic_rows(30), ("a quote", "sales")])
        odd = self.write("odd.txt", "zzqx\n")
        for arguments, saying, status in [
            (["train.csv"], "no unlabelled text", 1),
            (["train.csv", "--unlabeled", odd], "abstains on every", 1),
            (["train.csv", "--unlabeled", pool, "--set=valid_share=0"], "give --valid", 1),
            (["train.csv", "--unlabeled", pool, "-o", teacher], "overwrite", 2),
            (["train.csv", "--unlabeled", pool, "--device=cuda"], "only on the CPU", 2),
            (["train.csv", "--unlabeled", pool, "--set=resume=true"], "single training", 2),
            ([sales, "--unlabeled", pool], "the teacher has no label 'sales'", 1),
        ]:
            self.assert_fails(
                "distill", teacher, "-o", "s.tg", *arguments, saying=saying, status=status
            )
        self.assertFalse((self.folder / "s.tg").exists())


class NeuralTeacher(NeuralTest):
    def test_the_student_holds_out_what_the_teacher_did(self):
        teacher = self.fit("--seed=5", data=rows(300, noise=0.4), valid_share=0.3)
        pool = self.write_csv("pool.csv", rows(100, seed=1))
        self.run_command("distill", teacher, "train.csv", "--unlabeled", pool, "-o", "student.tg")
        held_out = self.report("inspect", teacher)["held_out"]
        student = self.report("inspect", "student.tg")
        self.assertEqual(student["held_out"]["documents"], held_out["documents"])
        self.assertEqual(student["distillation"]["teacher_micro_f1"], held_out["micro_f1"])
