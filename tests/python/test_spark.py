"""The Spark helper, on a local cluster of two executors that are processes of their own."""

import os
import sys
import tempfile

import pandas as pd
import pyspark
from pyspark.sql import SparkSession, functions
from python_support import PythonTest, tagged_data, topic_data
from textgraft import TextClassifier
from textgraft.spark import classifier_udf

X, Y = topic_data(noise=0.2)


class SparkTest(PythonTest):
    @classmethod
    def setUpClass(cls):
        os.environ |= {
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_HOME": pyspark.__path__[0],
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_DIRS": cls.enterClassContext(tempfile.TemporaryDirectory()),
        }
        cls.spark = (
            SparkSession.builder.master("local-cluster[2,1,1024]")
            .config("spark.ui.enabled", "false")
            .config("spark.ui.showConsoleProgress", "false")
            .config("spark.scheduler.minRegisteredResourcesRatio", "1")
            .config("spark.cores.max", "2")
            .config("spark.sql.execution.arrow.maxRecordsPerBatch", "40")
            .getOrCreate()
        )
        cls.addClassCleanup(cls.spark.stop)

    def frame(self, rows, schema):
        return self.spark.createDataFrame(self.spark.sparkContext.parallelize(rows, 2), schema)

    def test_two_workers_give_the_answers_of_one_process(self):
        texts = topic_data(200, seed=1)[0]
        rows = [(text[:9] if i % 5 else None, text[9:]) for i, text in enumerate(texts)]
        rows += [(None, None), ("zzqx", "")]
        path = self.folder / self.train(list(zip(X, Y, strict=True)))
        worker = functions.pandas_udf(lambda cells: pd.Series(os.getpid(), cells.index), "long")

        tickets = self.frame(rows, "subject string, body string")
        answer = classifier_udf(path)("subject", "body")
        results = tickets.select(answer, worker("body")).collect()

        expected = TextClassifier.load(path).classify(rows)
        self.assertEqual([tuple(answer) for answer, _ in results], expected)
        self.assertEqual(len({process for _, process in results}), 2)

    def test_labels_keep_their_type_and_several_make_an_array(self):
        texts, tags = tagged_data()
        numbered = TextClassifier().fit(X, [len(label) for label in Y])
        tagger = TextClassifier(threads=2).fit(texts, tags)
        table = self.frame([(text,) for text in texts], "text string").select(
            classifier_udf(numbered)("text").label, classifier_udf(tagger)("text").labels
        )
        self.assertEqual([kind for _, kind in table.dtypes], ["bigint", "array<string>"])
        expected = zip(numbered.predict(texts), tagger.predict(texts), strict=True)
        self.assertEqual([tuple(row) for row in table.collect()], list(expected))
        self.assertEqual(tagger.threads, 2)
