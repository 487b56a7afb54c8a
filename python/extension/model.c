/* A trained model: its file, and what it makes of texts. textgraft/_core.pyi describes each
 * function. Arrays go back as bytearrays, which NumPy views without a copy. */
#include "bridge.h"

/* ---- Files ---- */

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    tg_options *options;
    if (!PyArg_ParseTuple(arguments, "yO&", &path, py_to_options, &options))
        return NULL;
    tg_model *model;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status = tg_model_load_with(path, options, &model, &error);
    PyEval_RestoreThread(thread);
    return py_succeeded(status, &error) ? py_wrap_model(model) : NULL;
}

static PyObject *save(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_model *model;
    const char *path;
    if (!PyArg_ParseTuple(arguments, "O&y", py_to_model, &model, &path))
        return NULL;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status = tg_model_save(model, path, &error);
    PyEval_RestoreThread(thread);
    return py_succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_model *model;
    if (!PyArg_ParseTuple(arguments, "O&", py_to_model, &model))
        return NULL;
    return Py_BuildValue("sz", tg_model_description(model), tg_model_annotation(model));
}

static PyObject *annotate(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_model *model;
    const char *annotation;
    tg_error error;
    if (!PyArg_ParseTuple(arguments, "O&s", py_to_model, &model, &annotation) ||
        !py_succeeded(tg_model_annotate(model, annotation, &error), &error))
        return NULL;
    return Py_NewRef(Py_None);
}

/* ---- Texts ---- */

typedef struct {
    tg_model *model;
    text_list texts;
    int threads;
    tg_prediction *predictions; /* [texts] */
    float *rows;                /* [texts][width]: probabilities or vectors; NULL if unwanted */
    size_t width;
} job;

typedef tg_status slice_worker(const job *work, size_t first, size_t count, tg_error *error);

/* Works without the GIL, in slices between which Ctrl-C is noticed. A text takes from a microsecond
 * to a second, so slices start small and grow while they are quick. */
static bool work_in_slices(const job *work, slice_worker *worker) {
    enum { FIRST_SLICE = 16, GROWTH = 4 };
    const double quick_seconds = 0.1;
    size_t slice = FIRST_SLICE;
    for (size_t first = 0, count; first < work->texts.count; first += count) {
        size_t left = work->texts.count - first;
        count = slice < left ? slice : left;
        double start = py_seconds_now();
        tg_error error;
        PyThreadState *thread = PyEval_SaveThread();
        tg_status status = worker(work, first, count, &error);
        PyEval_RestoreThread(thread);
        if (!py_succeeded(status, &error) || PyErr_CheckSignals() != 0)
            return false;
        if (count < left && py_seconds_now() - start < quick_seconds)
            slice *= GROWTH;
    }
    return true;
}

/* A bytearray of count x item_size bytes, whose storage goes to `*data`. */
static PyObject *new_array(size_t count, size_t item_size, void *data) {
    Py_ssize_t size;
    if (__builtin_mul_overflow(count, item_size, &size))
        return PyErr_NoMemory();
    PyObject *array = PyByteArray_FromStringAndSize(NULL, size);
    if (array)
        *(void **)data = PyByteArray_AsString(array);
    return array;
}

static tg_status predict_slice(const job *work, size_t first, size_t count, tg_error *error) {
    return tg_predict(work->model, work->texts.items + first, count, work->threads,
                      work->predictions + first,
                      work->rows ? work->rows + first * work->width : NULL, error);
}

static bool note_truncated(const job *work, PyObject *note) {
    size_t truncated = 0;
    for (size_t i = 0; i < work->texts.count; i++)
        truncated += work->predictions[i].truncated;
    if (truncated)
        Py_XDECREF(PyObject_CallFunction(
            note, "N", PyUnicode_FromFormat(TG_TRUNCATION_NOTE, truncated, work->texts.count)));
    return !PyErr_Occurred();
}

static PyObject *predict(PyObject *Py_UNUSED(module), PyObject *arguments) {
    job work = {0};
    int with_probabilities;
    PyObject *sequence, *note, *predictions = NULL, *probabilities = NULL, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "O&OipO", py_to_model, &work.model, &sequence, &work.threads,
                          &with_probabilities, &note) ||
        !py_borrow_texts(sequence, &work.texts))
        goto done;
    work.width = tg_model_class_count(work.model);
    predictions = new_array(work.texts.count, sizeof *work.predictions, &work.predictions);
    probabilities = with_probabilities
                        ? new_array(work.texts.count, work.width * sizeof *work.rows, &work.rows)
                        : PyBytes_FromString("");
    if (predictions && probabilities && work_in_slices(&work, predict_slice) &&
        note_truncated(&work, note))
        result = PyTuple_Pack(2, predictions, probabilities);
done:
    Py_XDECREF(predictions);
    Py_XDECREF(probabilities);
    py_release_texts(&work.texts);
    return result;
}

static tg_status embed_slice(const job *work, size_t first, size_t count, tg_error *error) {
    return tg_embed(tg_model_embedder(work->model), work->texts.items + first, count, work->threads,
                    work->rows + first * work->width, error);
}

static PyObject *embed(PyObject *Py_UNUSED(module), PyObject *arguments) {
    job work = {0};
    PyObject *sequence, *vectors = NULL, *result = NULL;
    if (!PyArg_ParseTuple(arguments, "O&Oi", py_to_model, &work.model, &sequence, &work.threads) ||
        !py_borrow_texts(sequence, &work.texts))
        goto done;
    work.width = tg_embedder_width(tg_model_embedder(work.model));
    vectors = new_array(work.texts.count, work.width * sizeof *work.rows, &work.rows);
    if (vectors && work_in_slices(&work, embed_slice))
        result = Py_BuildValue("On", vectors, (Py_ssize_t)work.width);
done:
    Py_XDECREF(vectors);
    py_release_texts(&work.texts);
    return result;
}

static PyObject *explain(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_model *model;
    const char *text, *label;
    Py_ssize_t size, trials;
    int threads;
    if (!PyArg_ParseTuple(arguments, "O&y#zni", py_to_model, &model, &text, &size, &label, &trials,
                          &threads))
        return NULL;
    char *report = NULL;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status = tg_explain(model, (tg_text){text, (size_t)size}, label, (size_t)trials,
                                  threads, &report, &error);
    PyEval_RestoreThread(thread);
    PyObject *result = py_succeeded(status, &error) ? PyUnicode_FromString(report) : NULL;
    tg_string_free(report);
    return result;
}

static PyObject *abstention_name(PyObject *Py_UNUSED(module), PyObject *arguments) {
    int abstention;
    if (!PyArg_ParseTuple(arguments, "i", &abstention))
        return NULL;
    return Py_BuildValue("z", tg_abstention_name((tg_abstention)abstention));
}

PyMethodDef py_model_functions[] = {
    {"load", load, METH_VARARGS},
    {"save", save, METH_VARARGS},
    {"describe", describe, METH_VARARGS},
    {"annotate", annotate, METH_VARARGS},
    {"predict", predict, METH_VARARGS},
    {"embed", embed, METH_VARARGS},
    {"explain", explain, METH_VARARGS},
    {"abstention_name", abstention_name, METH_VARARGS},
    {NULL},
};
