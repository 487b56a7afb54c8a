"""The forms of X and y."""

import datetime
import decimal
import enum
import pickle

import numpy as np
import pandas as pd
import scipy.sparse
from python_support import SAMPLES, PythonTest, tagged_data, topic_data
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from textgraft import TextClassifier

X, Y = topic_data()
CLEAR = list(SAMPLES.values())


class Team(enum.Enum):
    A = 1
    B = 2
    C = 3


def relabel(labels):
    """Y with these three labels in place of the topics, in the order of CLEAR."""
    return [labels[list(SAMPLES).index(topic)] for topic in Y]


def typed(labels):
    return [(type(label), label) for label in labels]


class TextsTest(PythonTest):
    def test_every_container_gives_the_same_probabilities(self):
        expected = TextClassifier().fit(X, Y).predict_proba(X)
        for make in (
            tuple,
            iter,
            np.array,
            lambda items: np.array(items)[:, None],
            lambda items: pd.Series(items, index=range(90, 0, -1)),
            lambda items: pd.Series(items, dtype="category"),
            pd.DataFrame,
        ):
            probabilities = TextClassifier().fit(make(X), make(Y)).predict_proba(make(X))
            np.testing.assert_array_equal(probabilities, expected)

    def test_fit_transform_gives_a_row_for_each_text_of_an_iterator(self):
        expected = TextClassifier().fit(X, Y).transform(X)
        np.testing.assert_array_equal(TextClassifier().fit_transform(iter(X), Y), expected)

    def test_a_text_scores_the_same_alone_as_among_thousands(self):
        classifier, texts = TextClassifier().fit(X, Y), topic_data(3000, seed=1)[0]
        alone = [classifier.predict_proba([text])[0] for text in texts]
        np.testing.assert_array_equal(classifier.predict_proba(texts), alone)

    def test_missing_texts_are_empty_and_no_texts_give_no_rows(self):
        classifier = TextClassifier().fit([*X, None], [*Y, "billing"])
        answers = classifier.classify([None, np.nan, pd.NA, "", 404, b"invoice"])
        self.assertEqual([answer.reason for answer in answers], [*["empty"] * 4, "unknown", None])
        self.assertEqual(classifier.predict([]).shape, (0,))
        self.assertEqual(classifier.predict_proba(pd.Series([])).shape, (0, 3))

    def test_what_is_not_texts_is_refused(self):
        predict = TextClassifier().fit(X, Y).predict
        self.assertRaisesRegex(ValueError, "not a single str", predict, "invoice")
        self.assertRaisesRegex(TypeError, "not dict", predict, [{"text": "invoice"}])
        self.assertRaisesRegex(TypeError, "no vectorizer", predict, scipy.sparse.eye(3).tocsr())
        self.assertRaisesRegex(ValueError, "position 1 .* surrogate", predict, ["a", "\ud83d"])
        self.assertRaisesRegex(ValueError, "90 texts but y has 89", TextClassifier().fit, X, Y[1:])


class FramesTest(PythonTest):
    def setUp(self):
        super().setUp()
        subjects = [f" {text[:12]}" if i % 4 else None for i, text in enumerate(X)]
        columns = {"id": range(90), "subject": subjects, "body": [text[12:] for text in X]}
        self.frame = pd.DataFrame({**columns, "label": Y})

    def test_columns_are_joined_and_remembered_as_the_command_does(self):
        self.frame.to_csv(self.folder / "t.csv", index=False)
        theirs = self.train("t.csv", "--text", "subject", "--text", "body")
        expected = self.run_command("predict", theirs, "t.csv").stdout
        probabilities = TextClassifier.load(self.folder / theirs).predict_proba(self.frame)
        for classifier in (
            TextClassifier().fit(self.frame[["subject", "body"]], self.frame["label"]),
            TextClassifier(text=["subject", "body"]).fit(self.frame, self.frame["label"]),
        ):
            reordered = self.frame[["body", "id", "subject"]].rename(columns=str.title)
            loaded = self.reloaded(classifier)
            np.testing.assert_array_equal(loaded.predict_proba(reordered), probabilities)
            self.assertEqual(self.run_command("predict", "saved.tg", "t.csv").stdout, expected)

    def test_a_missing_column_is_named(self):
        classifier = TextClassifier().fit(self.frame[["subject", "body"]], Y)
        self.assertRaisesRegex(ValueError, "subject", classifier.predict, self.frame[["body"]])
        misnamed = TextClassifier(text="bdy")
        self.assertRaisesRegex(ValueError, "bdy", misnamed.fit, self.frame, Y)

    def test_the_labels_are_not_taken_for_text(self):
        with self.assertRaisesRegex(ValueError, "labels are among X's columns"):
            TextClassifier().fit(self.frame, self.frame["label"])


class LabelsTest(PythonTest):
    def test_labels_come_back_as_they_went_in(self):
        for labels in (
            [10, -1, 9],
            [0.5, 2.0, -1e-9],
            [2**64 - 1, -1, 0],
            ["10", "9", "007"],
            ["US", "us", " us"],
            ["1", 1, "1.0"],
            [True, "NA", b"\xff"],
            ["a, b", "账单\n", "(none)"],
            ["#N/A", "\u200b", "['x']"],
            [("a", 1), ("a", 2), ("b",)],
            [datetime.date(2027, 1, 2), datetime.datetime(2027, 1, 2), decimal.Decimal("1.50")],
        ):
            with self.subTest(labels), self.assertLogs("textgraft"):
                fitted = TextClassifier(multi_label=False).fit(X, relabel(labels))
                for classifier in (fitted, self.reloaded(fitted)):
                    self.assertEqual(typed(classifier.predict(CLEAR).tolist()), typed(labels))
                    self.assertEqual(classifier.score(CLEAR, labels), 1)

    def test_numbers_give_arrays_of_numbers(self):
        for labels, kind in (([3, 1, 2], "i"), ([True, False, False], "b"), ([0.5, 1.0, 2.0], "f")):
            classifier = self.reloaded(TextClassifier().fit(X, np.array(relabel(labels))))
            self.assertEqual(classifier.predict(CLEAR).dtype.kind, kind)
            np.testing.assert_array_equal(classifier.classes_, np.unique(labels))

    def test_other_objects_survive_pickling_and_are_saved_as_strings(self):
        classifier = TextClassifier().fit(X, relabel(list(Team)))
        self.assertEqual(list(pickle.loads(pickle.dumps(classifier)).predict(CLEAR)), list(Team))
        with self.assertLogs("textgraft", "WARNING"):
            self.assertEqual(self.reloaded(classifier).predict(CLEAR)[0], "Team.A")

    def test_look_alikes_are_reported(self):
        with self.assertLogs("textgraft", "WARNING") as logs:
            TextClassifier().fit(X, relabel(["Bug", "bug ", "idea"]))
        self.assertIn("'Bug' and 'bug '", logs.output[0])

    def test_the_command_reads_the_labels_by_their_str(self):
        self.reloaded(TextClassifier().fit(X, relabel([10, -1, 9])))
        self.assertEqual([p["label"] for p in self.predict("saved.tg", CLEAR)], ["10", "-1", "9"])

    def test_texts_whose_label_is_missing_are_unlabelled(self):
        nullable = pd.Series([None] * 5 + relabel([1, 2, 3])[5:], dtype="Int64")
        for y, classes in (
            ([None, np.nan, pd.NA, pd.NaT, " ", *Y[5:]], SAMPLES),
            (nullable, [1, 2, 3]),
        ):
            classifier = TextClassifier().fit(X, y)
            self.assertEqual(typed(classifier.classes_.tolist()), typed(classes))
            self.assertEqual(classifier.description_["texts"]["unlabeled"], 5)


class MultiLabelTest(PythonTest):
    def setUp(self):
        super().setUp()
        self.texts, self.tags = tagged_data()
        self.matrix = MultiLabelBinarizer().fit_transform(self.tags)
        self.both = "invoice refund card price parcel courier late package"

    def test_lists_give_the_lists_of_the_command(self):
        classifier = self.reloaded(TextClassifier().fit(self.texts, self.tags))
        self.assertEqual(sorted(classifier.predict([self.both])[0]), ["billing", "shipping"])
        expected = [answer["labels"] for answer in self.predict("saved.tg", self.texts)]
        self.assertEqual(classifier.predict(self.texts).tolist(), expected)
        self.assertEqual([answer.label for answer in classifier.classify(self.texts)], expected)

    def test_a_matrix_gives_a_matrix(self):
        frame = pd.DataFrame(self.matrix.astype(bool), columns=["z", "y", "x"])
        for y in (self.matrix, self.matrix.tolist(), scipy.sparse.csr_matrix(self.matrix), frame):
            classifier = self.reloaded(TextClassifier().fit(self.texts, y))
            self.assertEqual(classifier.predict([self.both]).tolist(), [[0, 1, 1]])
            self.assertGreater(classifier.score(self.texts, y), 0.9)
        self.assertEqual(list(classifier.classes_), ["z", "y", "x"])
        for scoring in ("f1_micro", "roc_auc"):
            scores = cross_val_score(classifier, self.texts, self.matrix, cv=3, scoring=scoring)
            self.assertGreater(scores.mean(), 0.7)

    def test_a_row_or_a_column_may_hold_no_label(self):
        self.matrix[:, 0] = 0
        classifier = self.reloaded(TextClassifier().fit(self.texts, self.matrix))
        self.assertEqual(classifier.predict(CLEAR).tolist(), [[0, 0, 0], [0, 1, 0], [0, 0, 1]])
        probabilities = classifier.predict_proba(CLEAR)
        self.assertEqual(probabilities[:, 0].tolist(), [0, 0, 0])
        self.assertEqual(probabilities[1:].argmax(axis=1).tolist(), [1, 2])

    def test_labels_that_contradict_the_setting_are_refused(self):
        self.assertRaisesRegex(ValueError, "split", TextClassifier(multi_label=True).fit, X, Y)
        single = TextClassifier(multi_label=False)
        self.assertRaisesRegex(ValueError, "several labels", single.fit, self.texts, self.tags)
        self.assertRaisesRegex(ValueError, "0 and 1", TextClassifier().fit, X, np.ones((90, 2)) * 2)
