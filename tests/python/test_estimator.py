"""TextClassifier as scikit-learn uses it, and its settings."""

import inspect
import logging
import pickle
import re

import numpy as np
from python_support import SAMPLES, PythonTest, topic_data
from sklearn.base import clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks
from support import topic_rows
from textgraft import Prediction, TextClassifier

X, Y = topic_data()


class ScikitLearnTest(PythonTest):
    def test_the_checks_of_an_estimators_parameters_pass(self):
        self.assertTrue(is_classifier(TextClassifier()))
        for check in (
            estimator_checks.check_estimator_cloneable,
            estimator_checks.check_estimator_repr,
            estimator_checks.check_get_params_invariance,
            estimator_checks.check_no_attributes_set_in_init,
            estimator_checks.check_parameters_default_constructible,
            estimator_checks.check_set_params,
            estimator_checks.check_valid_tag_types,
        ):
            with self.subTest(check.__name__):
                check("TextClassifier", TextClassifier())

    def test_a_clone_has_the_settings_but_not_the_model(self):
        copy = clone(TextClassifier("tfidf", cost=2.0, lambda_=0.3).fit(X, Y))
        self.assertEqual(repr(copy), "TextClassifier(method='tfidf', cost=2.0, lambda_=0.3)")
        self.assertFalse(hasattr(copy, "classes_"))
        self.assertRaises(NotFittedError, copy.predict, X)

    def test_it_ends_a_pipeline_or_feeds_one(self):
        shout = FunctionTransformer(lambda texts: [text.upper() for text in texts])
        for steps in ([shout, TextClassifier()], [TextClassifier(), LogisticRegression()]):
            predicted = make_pipeline(*steps).fit(X, Y).predict(list(SAMPLES.values()))
            self.assertEqual(list(predicted), list(SAMPLES))

    def test_cross_validation_in_worker_processes_gives_the_same_scores(self):
        texts, labels = topic_data(150, noise=0.3)
        serial = cross_val_score(TextClassifier(), texts, labels, cv=3)
        self.assertTrue(0.6 < serial.mean() < 0.95, serial)
        parallel = cross_val_score(TextClassifier(), texts, labels, cv=3, n_jobs=2)
        np.testing.assert_array_equal(parallel, serial)

    def test_a_grid_search_finds_the_setting_that_matters(self):
        search = GridSearchCV(TextClassifier(), {"max_features": np.array([1, 1000])}, cv=3)
        self.assertEqual(search.fit(X, Y).best_params_, {"max_features": 1000})
        self.assertEqual(self.reloaded(search.best_estimator_).max_features, 1000)

    def test_probability_columns_are_sorted_as_scorers_expect(self):
        # The library puts class9 before class10, and NumPy after it.
        renamed = {"account": "class10", "billing": "class9", "shipping": "Class11"}
        labels = [renamed[label] for label in Y]
        classifier = TextClassifier().fit(X, labels)
        probabilities = classifier.predict_proba(X)
        self.assertEqual(list(classifier.classes_), list(np.unique(labels)))
        self.assertEqual(list(classifier.classes_[probabilities.argmax(axis=1)]), labels)
        self.assertLess(log_loss(labels, probabilities), 0.5)
        folds = cross_val_predict(classifier, X, labels, cv=3, method="predict_proba")
        self.assertEqual(list(classifier.classes_[folds.argmax(axis=1)]), labels)

    def test_score_is_the_weighted_accuracy_on_the_labelled_texts(self):
        texts, labels = topic_data(60, seed=1, noise=0.5)
        classifier, weights = TextClassifier().fit(X, Y), np.arange(60)
        expected = accuracy_score(labels, classifier.predict(texts), sample_weight=weights)
        score = classifier.score(["parcel", *texts], [None, *labels], [1000, *weights])
        self.assertAlmostEqual(score, expected)


class SettingsTest(PythonTest):
    def test_every_setting_of_the_command_is_a_documented_keyword(self):
        names = re.findall(r"^  (\w+)=", self.run_command("train", "--help").stdout, re.MULTILINE)
        keywords = {"lambda_" if name == "lambda" else name for name in names}
        self.assertGreater(len(keywords), 70)
        self.assertLessEqual(keywords, set(inspect.signature(TextClassifier).parameters))
        for keyword in keywords:
            self.assertIn(f"\n{keyword} : ", TextClassifier.__doc__)

    def test_settings_of_each_type_reach_the_model_and_its_file(self):
        given = {"seed": 7, "cost": 1e-3, "time": "2m", "stop_words": False, "lambda_": 0.25}
        classifier = self.reloaded(TextClassifier("tfidf", threads=1, **given).fit(X, Y))
        self.assertEqual(classifier.get_params(), TextClassifier("tfidf", **given).get_params())
        stored = classifier.description_["settings"]
        self.assertEqual(
            [stored[name] for name in ("seed", "time", "stop_words", "lambda")],
            ["7", "120.0", "false", "0.25"],
        )

    def test_a_local_path_is_not_saved(self):
        self.reloaded(TextClassifier(encoder=self.folder).fit(X, Y))
        self.assertNotIn(self.folder.name.encode(), self.read("saved.tg"))

    def test_wrong_settings_are_named(self):
        self.assertRaisesRegex(TypeError, "no setting 'epoch'", TextClassifier, epoch=3)
        self.assertRaisesRegex(ValueError, "no setting", TextClassifier().set_params, epoch=3)
        self.assertRaisesRegex(ValueError, "cost must be", TextClassifier(cost=-1).fit, X, Y)
        self.assertRaisesRegex(ValueError, "a file", TextClassifier(header="no").fit, X, Y)
        crowded = TextClassifier().fit(X, Y).set_params(threads=10**6)
        self.assertRaisesRegex(ValueError, "threads must be", crowded.predict, X)


class ModelTest(PythonTest):
    def test_saving_and_pickling_keep_the_probabilities(self):
        for method in ("fast", "textgcn", "gtpm-class"):
            classifier = TextClassifier(method, epochs=3).fit(X, Y)
            for copy in (self.reloaded(classifier), pickle.loads(pickle.dumps(classifier))):
                np.testing.assert_array_equal(copy.predict_proba(X), classifier.predict_proba(X))

    def test_a_file_or_its_rows_train_the_model_that_the_command_trains(self):
        rows = topic_rows(90, noise=0.2)
        expected = TextClassifier.load(self.folder / self.train(rows)).predict_proba(X)
        for data in ([self.folder / "train.csv"], zip(*rows, strict=True)):
            np.testing.assert_array_equal(TextClassifier().fit(*data).predict_proba(X), expected)

    def test_validation_and_unlabelled_texts_come_from_memory_or_files(self):
        path = self.folder / self.write_csv("more.csv", topic_rows(30, seed=1))
        texts, labels = topic_data(30, seed=1)
        for more in (
            {"valid": (texts, labels), "unlabeled": texts},
            {"valid": path, "unlabeled": path},
        ):
            counts = TextClassifier().fit(X, Y, **more).description_["texts"]
            self.assertEqual(counts, {"labeled": 90, "validation": 30, "unlabeled": 30})

    def test_vectors_are_the_commands(self):
        classifier = self.reloaded(TextClassifier().fit(X, Y))
        self.run_command(
            "embed", "saved.tg", self.write_csv("x.csv", topic_rows(90)), "-o", "x.npy"
        )
        np.testing.assert_array_equal(classifier.transform(X), np.load(self.folder / "x.npy"))

    def test_classify_says_why_it_abstains(self):
        classifier = TextClassifier().fit(X, Y)
        clear, empty, unknown = classifier.classify(["invoice refund", None, "zzqx vvkw"])
        confidence = classifier.predict_proba(["invoice refund"]).max()
        self.assertEqual(clear, Prediction("billing", confidence, False, None, False))
        self.assertEqual((empty[2:4], unknown[2:4]), ((True, "empty"), (True, "unknown")))

    def test_explanations_are_the_commands_with_spans_in_characters(self):
        classifier = self.reloaded(TextClassifier().fit(X, [len(y) * (y > "b") for y in Y]))
        text = " 发票 é invoice, 🙂 parcel and Invoice"
        label, _, words, approximate, _ = classifier.explain(text)
        self.assertEqual((label, approximate), (7, False))
        self.assertEqual([text[a:b] for a, b in words[0].spans], ["invoice", "Invoice"])
        theirs = self.report("explain", "saved.tg", self.write_csv("x.csv", [(text, "7")]))
        expected = [(word["word"], word["weight"]) for word in theirs["explanations"][0]["words"]]
        self.assertEqual([word[:2] for word in words], expected)
        self.assertEqual(classifier.explain(text, 8).words[0].word, "parcel")
        self.assertRaises(ValueError, classifier.explain, text, "absent")

    def test_notes_and_warnings_go_to_logging(self):
        with self.assertLogs("textgraft", logging.INFO) as logs:
            TextClassifier(target_precision=0.999).fit(X, Y)
        self.assertRegex(logs.output[0], "^INFO:textgraft:training fast on 90 texts")
        self.assertRegex(logs.output[-1], "^WARNING:textgraft:a precision of 0.999 cannot")

    def test_bad_files_raise_and_a_failed_fit_keeps_the_model(self):
        classifier = self.reloaded(TextClassifier().fit(X, Y))
        self.write("cut.tg", self.read("saved.tg")[:-100])
        self.assertRaisesRegex(ValueError, "damaged", TextClassifier.load, self.folder / "cut.tg")
        self.assertRaises(FileNotFoundError, TextClassifier.load, self.folder / "absent.tg")
        self.assertRaises(OSError, classifier.save, self.folder / "absent/model.tg")
        self.assertRaisesRegex(ValueError, "only class is 'a'", classifier.fit, X, ["a"] * 90)
        self.assertEqual(classifier.score(X, Y), 1)
