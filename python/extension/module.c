/* textgraft._core: the library and the command, for every CPython that has the stable ABI. */
#include "bridge.h"

#include <omp.h>
#include <pthread.h>

/* The command's, from cli/. Run from here, it keeps the libraries that a wheel carries out of the
 * process's global symbols, where the system's libcurl would mistake them for its own. */
int main(int count, char **words);

static PyObject *run_command(PyObject *Py_UNUSED(module), PyObject *word_list) {
    Py_ssize_t count = PyList_Size(word_list);
    if (count < 0)
        return NULL;
    char **words = PyMem_Calloc((size_t)count + 1, sizeof *words);
    if (!words)
        return PyErr_NoMemory();
    for (Py_ssize_t i = 0; i < count && !PyErr_Occurred(); i++)
        words[i] = PyBytes_AsString(PyList_GetItem(word_list, i));
    PyObject *status = PyErr_Occurred() ? NULL : PyLong_FromLong(main((int)count, words));
    PyMem_Free(words);
    return status;
}

/* A child inherits OpenMP's record of its worker threads but not the threads, and would wait for
 * them for ever. So they are dismissed before a fork; each side starts new ones when it needs to.
 */
static void dismiss_workers(void) {
    omp_pause_resource_all(omp_pause_soft);
}

static PyMethodDef command_functions[] = {{"run_command", run_command, METH_O}, {NULL}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "textgraft._core", NULL, -1,
                                 command_functions};

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    if (pthread_atfork(dismiss_workers, NULL, NULL) != 0)
        return PyErr_NoMemory();
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddFunctions(module, py_training_functions) != 0 ||
                   PyModule_AddFunctions(module, py_model_functions) != 0 ||
                   PyModule_AddStringConstant(module, "VERSION", TG_VERSION) != 0))
        Py_CLEAR(module);
    return module;
}
