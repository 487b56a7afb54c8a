"""fastText behind FastAPI, with the request and reply of `textgraft serve`. For bench/serve.py.

The handler is `async`, which spares it FastAPI's thread pool, and it returns its response ready
made, which spares it the encoder of replies. That is the quickest form.
"""

import os

import fasttext
from fastapi import FastAPI
from fastapi.responses import JSONResponse
from pydantic import BaseModel

model = fasttext.load_model(os.environ["PEER_MODEL"])
app = FastAPI()


class Request(BaseModel):  # type: ignore[misc, unused-ignore]
    texts: list[str]


async def predict(request: Request) -> JSONResponse:
    labels, confidences = model.predict([text.lower() for text in request.texts])
    answers = [
        {"label": label[0].removeprefix("__label__"), "confidence": float(confidence[0])}
        for label, confidence in zip(labels, confidences, strict=True)
    ]
    return JSONResponse({"predictions": answers})


app.add_api_route("/predict", predict, methods=["POST"])
