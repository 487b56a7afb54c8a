/* Settings, datasets and training. textgraft/_core.pyi describes each function. */
#include "bridge.h"

static PyObject *setting_at(PyObject *Py_UNUSED(module), PyObject *arguments) {
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "n", &index))
        return NULL;
    const tg_option_info *info = tg_option_at((size_t)index);
    if (!info)
        return Py_NewRef(Py_None);
    return Py_BuildValue("ssszs", info->name, info->group, info->initial, info->choices,
                         info->help);
}

static PyObject *new_options(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(arguments)) {
    tg_options *options;
    tg_error error;
    return py_succeeded(tg_options_new(&options, &error), &error) ? py_wrap_options(options) : NULL;
}

static PyObject *set_option(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_options *options;
    const char *name, *value;
    tg_error error;
    if (!PyArg_ParseTuple(arguments, "O&ss", py_to_options, &options, &name, &value) ||
        !py_succeeded(tg_options_set(options, name, value, &error), &error))
        return NULL;
    return Py_NewRef(Py_None);
}

/* A dataset that was finished is still dropped if a callback raised on the way. */
static PyObject *conclude_dataset(tg_status status, const tg_error *error, tg_dataset *dataset) {
    if (py_succeeded(status, error))
        return py_wrap_dataset(dataset);
    tg_dataset_free(dataset);
    return NULL;
}

static PyObject *new_dataset(PyObject *Py_UNUSED(module), PyObject *arguments) {
    PyObject *text_sequence, *label_sequence, *note, *result = NULL;
    const char *counts;
    Py_ssize_t counts_size;
    tg_options *options;
    text_list texts = {0}, labels = {0};
    if (PyArg_ParseTuple(arguments, "OOy#O&O", &text_sequence, &label_sequence, &counts,
                         &counts_size, py_to_options, &options, &note) &&
        py_borrow_texts(text_sequence, &texts) && py_borrow_texts(label_sequence, &labels)) {
        watcher watching;
        tg_dataset *dataset = NULL;
        tg_error error;
        PyThreadState *thread = PyEval_SaveThread();
        tg_status status =
            tg_dataset_new(texts.items, texts.count, labels.items, (const size_t *)counts, options,
                           py_watch(&watching, note), &dataset, &error);
        PyEval_RestoreThread(thread);
        result = conclude_dataset(status, &error, dataset);
    }
    py_release_texts(&texts);
    py_release_texts(&labels);
    return result;
}

static PyObject *read_dataset(PyObject *Py_UNUSED(module), PyObject *arguments) {
    const char *path;
    int labelled;
    tg_dataset *like, *dataset = NULL;
    tg_options *options;
    PyObject *note;
    if (!PyArg_ParseTuple(arguments, "ypO&O&O", &path, &labelled, py_to_dataset, &like,
                          py_to_options, &options, &note))
        return NULL;
    watcher watching;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status = tg_dataset_read(path, labelled ? TG_LABELS_REQUIRED : TG_LABELS_IGNORED,
                                       options, like ? &tg_dataset_layout(like)->columns : NULL,
                                       py_watch(&watching, note), &dataset, &error);
    PyEval_RestoreThread(thread);
    return conclude_dataset(status, &error, dataset);
}

static PyObject *class_of_text(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_dataset *dataset;
    Py_ssize_t index;
    if (!PyArg_ParseTuple(arguments, "O&n", py_to_dataset, &dataset, &index))
        return NULL;
    const int32_t *classes;
    bool labelled = tg_dataset_labels(dataset, (size_t)index, &classes) > 0;
    return PyUnicode_FromString(labelled ? tg_dataset_class_name(dataset, (size_t)*classes) : "");
}

static PyObject *augment(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_dataset *data;
    tg_options *options;
    PyObject *note;
    if (!PyArg_ParseTuple(arguments, "O&O&O", py_to_dataset, &data, py_to_options, &options, &note))
        return NULL;
    watcher watching;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status = tg_dataset_augment(data, NULL, options, py_watch(&watching, note), &error);
    PyEval_RestoreThread(thread);
    return py_succeeded(status, &error) ? Py_NewRef(Py_None) : NULL;
}

static PyObject *train(PyObject *Py_UNUSED(module), PyObject *arguments) {
    tg_dataset *data, *valid, *unlabeled;
    tg_options *options;
    PyObject *note;
    int keep_partial;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&Op", py_to_dataset, &data, py_to_dataset, &valid,
                          py_to_dataset, &unlabeled, py_to_options, &options, &note, &keep_partial))
        return NULL;
    watcher watching;
    tg_model *model = NULL;
    tg_error error;
    PyThreadState *thread = PyEval_SaveThread();
    tg_status status =
        tg_train(data, valid, unlabeled, options, py_watch(&watching, note), &model, &error);
    PyEval_RestoreThread(thread);
    if (keep_partial && model && PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
        PyErr_Clear();
        Py_XDECREF(PyObject_CallFunction(note, "s", "warning: interrupted; kept the best so far"));
    }
    if (py_succeeded(status, &error))
        return py_wrap_model(model);
    tg_model_free(model);
    return NULL;
}

PyMethodDef py_training_functions[] = {
    {"setting_at", setting_at, METH_VARARGS},
    {"new_options", new_options, METH_NOARGS},
    {"set_option", set_option, METH_VARARGS},
    {"new_dataset", new_dataset, METH_VARARGS},
    {"read_dataset", read_dataset, METH_VARARGS},
    {"class_of_text", class_of_text, METH_VARARGS},
    {"augment", augment, METH_VARARGS},
    {"train", train, METH_VARARGS},
    {NULL},
};
