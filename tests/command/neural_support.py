"""Training on the tiny random checkpoints."""

from support import ROOT, CommandTest, topic_rows

CHECKPOINTS = ROOT / "tests" / "fixtures" / "networks"
# The checkpoints' tokenizer knows these words.
TOPICS = {"first": "ba be bi bo da", "second": "de di do fa fe", "third": "fi fo ga ge gi"}
QUICK = {"encoder_rate": 0.01, "head_rate": 0.02, "graph_rate": 0.02, "batch_size": 8}


def rows(count, seed=0, noise=0.0):
    return topic_rows(count, seed, TOPICS, noise)


class NeuralTest(CommandTest):
    def arguments(self, method="xlgnet", encoder="bert", **settings):
        flags = ["--method", method]
        if method != "textgcn":
            flags += ["--encoder", encoder if encoder == "none" else CHECKPOINTS / encoder]
            settings = {**QUICK, "epochs": 4, "graph_width": 16} | settings
        return [*flags, *(f"--set={name}={value}" for name, value in settings.items())]

    def fit(self, *extra, data=None, model="model.tg", **settings):
        return self.train(data or rows(90), *self.arguments(**settings), *extra, model=model)

    def accuracy(self, model):
        return self.report("eval", model, self.write_csv("test.csv", rows(60, seed=1)))["accuracy"]

    def confidences(self, model, texts=None):
        texts = texts or [text for text, _ in rows(12, seed=2)] + ["ba de fi", "bo do"]
        return [answer["confidence"] for answer in self.predict(model, texts)]

    def assert_close(self, actual, expected, delta):
        for one, other in zip(actual, expected, strict=True):
            self.assertAlmostEqual(one, other, delta=delta)
