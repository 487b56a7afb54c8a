#include "bridge.h"

#include <time.h>

/* Taking the GIL can mean waiting for another thread, so signals are checked only this often. */
static const double SIGNAL_CHECK_SECONDS = 0.05;

/* A message that was cut short may end inside a character. */
static PyObject *decode_message(const char *message) {
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace");
}

/* ---- Errors ---- */

static PyObject *exception_for(tg_status status) {
    switch (status) {
    case TG_ERROR_ARGUMENT:
    case TG_ERROR_FORMAT:
        return PyExc_ValueError;
    case TG_ERROR_MEMORY:
        return PyExc_MemoryError;
    case TG_ERROR_IO:
        return PyExc_OSError;
    default:
        return PyExc_RuntimeError;
    }
}

bool py_succeeded(tg_status status, const tg_error *error) {
    if (PyErr_Occurred())
        return false;
    if (status == TG_OK)
        return true;
    PyObject *message = decode_message(error->message);
    if (message)
        PyErr_SetObject(exception_for(status), message);
    Py_XDECREF(message);
    return false;
}

/* ---- Handles ---- */

#define DEFINE_HANDLE(kind) \
    static void free_##kind(PyObject *handle) { \
        tg_##kind##_free(PyCapsule_GetPointer(handle, "textgraft." #kind)); \
    } \
    PyObject *py_wrap_##kind(tg_##kind *kind) { \
        PyObject *handle = PyCapsule_New(kind, "textgraft." #kind, free_##kind); \
        if (!handle) \
            tg_##kind##_free(kind); \
        return handle; \
    }

DEFINE_HANDLE(options)
DEFINE_HANDLE(dataset)
DEFINE_HANDLE(model)

int py_to_options(PyObject *handle, void *options) {
    return (*(tg_options **)options = PyCapsule_GetPointer(handle, "textgraft.options")) != NULL;
}

int py_to_dataset(PyObject *handle, void *dataset) {
    *(tg_dataset **)dataset =
        handle == Py_None ? NULL : PyCapsule_GetPointer(handle, "textgraft.dataset");
    return !PyErr_Occurred();
}

int py_to_model(PyObject *handle, void *model) {
    return (*(tg_model **)model = PyCapsule_GetPointer(handle, "textgraft.model")) != NULL;
}

/* ---- Texts ---- */

bool py_borrow_texts(PyObject *sequence, text_list *texts) {
    texts->owner = PySequence_Tuple(sequence);
    if (!texts->owner)
        return false;
    texts->count = (size_t)PyTuple_Size(texts->owner);
    texts->items = PyMem_New(tg_text, texts->count);
    if (!texts->items) {
        PyErr_NoMemory();
        return false;
    }
    for (size_t i = 0; i < texts->count; i++) {
        Py_ssize_t size;
        PyObject *text = PyTuple_GetItem(texts->owner, (Py_ssize_t)i);
        const char *data = PyUnicode_AsUTF8AndSize(text, &size);
        if (!data && PyErr_ExceptionMatches(PyExc_UnicodeEncodeError))
            PyErr_Format(PyExc_ValueError,
                         "the text at position %zu holds half a surrogate pair; repair it with "
                         ".encode(errors='replace').decode()",
                         i);
        if (!data)
            return false;
        texts->items[i] = (tg_text){data, (size_t)size};
    }
    return true;
}

void py_release_texts(text_list *texts) {
    PyMem_Free(texts->items);
    Py_XDECREF(texts->owner);
}

/* ---- Progress ---- */

double py_seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static void pass_note(void *context, const char *message) {
    const watcher *self = context;
    PyGILState_STATE gil = PyGILState_Ensure();
    if (!PyErr_Occurred())
        Py_XDECREF(PyObject_CallFunction(self->note, "N", decode_message(message)));
    PyGILState_Release(gil);
}

static bool may_go_on(void *context, const char *stage, uint64_t done, uint64_t total) {
    (void)stage, (void)done, (void)total;
    watcher *self = context;
    if (py_seconds_now() < self->next_check)
        return true;
    PyGILState_STATE gil = PyGILState_Ensure();
    bool go_on = !PyErr_Occurred() && PyErr_CheckSignals() == 0;
    PyGILState_Release(gil);
    if (go_on)
        self->next_check = py_seconds_now() + SIGNAL_CHECK_SECONDS;
    return go_on;
}

const tg_monitor *py_watch(watcher *self, PyObject *note) {
    *self = (watcher){{pass_note, may_go_on, self}, note};
    return &self->monitor;
}
