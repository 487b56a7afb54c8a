/* What crosses between Python and the library: errors, handles, texts and progress. The prefix py_
 * keeps these names apart from those of cli/, which is linked into the same module. */
#pragma once

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "textgraft.h"

/* Whether the call succeeded and no callback raised. If not, an exception is set. */
bool py_succeeded(tg_status status, const tg_error *error);

/* A handle is a capsule that frees its object. Wrapping frees the object if it fails. */
PyObject *py_wrap_options(tg_options *options);
PyObject *py_wrap_dataset(tg_dataset *dataset);
PyObject *py_wrap_model(tg_model *model);

/* Converters for PyArg_ParseTuple's "O&". A dataset may be None, which gives NULL. */
int py_to_options(PyObject *handle, void *options);
int py_to_dataset(PyObject *handle, void *dataset);
int py_to_model(PyObject *handle, void *model);

/* The UTF-8 of a sequence of str. It stays valid without the GIL, whatever other threads do. */
typedef struct {
    PyObject *owner;
    tg_text *items;
    size_t count;
} text_list;

/* `texts` starts zeroed, and is released whether or not this succeeds. */
bool py_borrow_texts(PyObject *sequence, text_list *texts);
void py_release_texts(text_list *texts);

/* Reports to Python from a call that has released the GIL. Notes go to the callable `note`, and an
 * exception from it or from a signal handler cancels the work. */
typedef struct {
    tg_monitor monitor;
    PyObject *note;
    double next_check; /* for signals, in seconds */
} watcher;

const tg_monitor *py_watch(watcher *self, PyObject *note);

double py_seconds_now(void);

extern PyMethodDef py_training_functions[], py_model_functions[];
