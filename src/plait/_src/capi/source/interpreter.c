/* Starting or joining a Python interpreter, and calling into it.
 *
 * Python's functions are looked up at run time, and are all in its stable ABI. So this needs none
 * of Python's headers, and a program that only handles tensors never loads it.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <wchar.h>

#include "environment.h" /* Written by `plait config`. */
#include "forward.h"

/* Rises when the words that a function is forwarded change, which a rebuild must then follow. */
#define PROTOCOL 1
#define FIRST_WORDS 3
#define GIL_WAS_FREE 1

typedef struct Object Object;
typedef struct ThreadState ThreadState;

#define PYTHON_FUNCTIONS(X)                                          \
  X(int, Py_IsInitialized, (void))                                   \
  X(const char*, Py_GetVersion, (void))                              \
  X(void, Py_SetProgramName, (const wchar_t*))                       \
  X(void, Py_InitializeEx, (int))                                    \
  X(void, Py_DecRef, (Object*))                                      \
  X(ThreadState*, PyEval_SaveThread, (void))                         \
  X(void, PyEval_RestoreThread, (ThreadState*))                      \
  X(int, PyGILState_Ensure, (void))                                  \
  X(void, PyGILState_Release, (int))                                 \
  X(ThreadState*, PyGILState_GetThisThreadState, (void))             \
  X(Object*, PyImport_ImportModule, (const char*))                   \
  X(Object*, PySys_GetObject, (const char*))                         \
  X(Object*, PyObject_CallMethod, (Object*, const char*, const char*, ...)) \
  X(Object*, PyObject_CallObject, (Object*, Object*))                \
  X(Object*, PyObject_Str, (Object*))                                \
  X(Object*, PyTuple_New, (ssize_t))                                 \
  X(int, PyTuple_SetItem, (Object*, ssize_t, Object*))               \
  X(Object*, PyLong_FromLongLong, (long long))                       \
  X(long long, PyLong_AsLongLong, (Object*))                         \
  X(Object*, PyUnicode_DecodeFSDefault, (const char*))               \
  X(const char*, PyUnicode_AsUTF8AndSize, (Object*, ssize_t*))       \
  X(void, PyErr_Fetch, (Object**, Object**, Object**))               \
  X(void, PyErr_Clear, (void))

#define DECLARE(result, name, parameters) static result(*name) parameters;
PYTHON_FUNCTIONS(DECLARE)

static pthread_once_t once = PTHREAD_ONCE_INIT;
static char failure[1024];
static int owns_interpreter;
static pthread_key_t kept_state;
static Object* dispatch; /* Guarded by the GIL. */

static void fail(const char* what, const char* detail) {
  snprintf(failure, sizeof failure,
           "This libtensorflow runs plait in Python, but %s: %s. Run `plait config --libs` in an "
           "environment that has plait, and link to the library that it names.",
           what, detail);
}

static int find_functions(void* python) {
#define FIND(result, name, parameters)                 \
  if (!(*(void**)&name = dlsym(python, #name))) {      \
    fail("that Python lacks a function", #name);       \
    return 0;                                          \
  }
  PYTHON_FUNCTIONS(FIND)
  return 1;
}

/* As a thread ends. Python forgets the state first if its own key is the older one. */
static void drop_thread_state(void* state) {
  if (PyGILState_GetThisThreadState() != state) return;
  PyEval_RestoreThread(state);
  PyGILState_Release(GIL_WAS_FREE);
}

static void start_interpreter(void* python) {
  /* Python would end the process if it could not find itself. */
  if (access(PLAIT_EXECUTABLE, X_OK)) {
    fail("its interpreter is gone", PLAIT_EXECUTABLE);
    return;
  }
  if (access(PLAIT_STANDARD_LIBRARY, R_OK)) {
    fail("its standard library is gone", PLAIT_STANDARD_LIBRARY);
    return;
  }
  if (strncmp(Py_GetVersion(), PLAIT_PYTHON_VERSION, strlen(PLAIT_PYTHON_VERSION))) {
    fail("the program is linked to another Python", Py_GetVersion());
    return;
  }
  if (pthread_key_create(&kept_state, drop_thread_state)) {
    fail("it cannot start", "there is not enough memory");
    return;
  }
  /* The host's PYTHONHOME or PYTHONPATH may be meant for another Python. */
  int* ignores_environment = dlsym(python, "Py_IgnoreEnvironmentFlag");
  if (ignores_environment) *ignores_environment = 1;
  /* With no locale set, Python would take paths to be ASCII. */
  int* uses_utf8 = dlsym(python, "Py_UTF8Mode");
  if (uses_utf8) *uses_utf8 = 1;

  /* Starting sets the locale, and the first import of `signal` takes over SIGINT. */
  char* locale = strdup(setlocale(LC_CTYPE, NULL));
  struct sigaction on_interrupt;
  sigaction(SIGINT, NULL, &on_interrupt);
  Py_SetProgramName(PLAIT_WIDE_EXECUTABLE);
  Py_InitializeEx(0);
  Py_DecRef(PyImport_ImportModule("signal"));
  sigaction(SIGINT, &on_interrupt, NULL);
  if (locale) setlocale(LC_CTYPE, locale);
  free(locale);

  /* plait may have been found through a variable of the environment. */
  Object* folder = PyUnicode_DecodeFSDefault(PLAIT_PACKAGE_FOLDER);
  Py_DecRef(PyObject_CallMethod(PySys_GetObject("path"), "append", "N", folder));
  PyErr_Clear();
  PyEval_SaveThread();
  owns_interpreter = 1;
}

/* Takes no GIL if Python is running, since a thread that holds it may be waiting for this. */
static void find_interpreter(void) {
  void* python = dlopen(NULL, RTLD_NOW);
  if (!python || !dlsym(python, "Py_IsInitialized")) {
    /* Extension modules expect Python's symbols to be global. */
    python = dlopen(PLAIT_LIBPYTHON, RTLD_NOW | RTLD_GLOBAL);
  }
  if (!python) {
    fail("libpython cannot be loaded", dlerror());
  } else if (find_functions(python) && !Py_IsInitialized()) {
    start_interpreter(python);
  }
}

/* Turns Python's pending exception into a status. */
static void report(TF_Status* status, TF_Code code, const char* what) {
  Object *kind, *value, *traceback;
  PyErr_Fetch(&kind, &value, &traceback);
  Object* text = value ? PyObject_Str(value) : NULL;
  const char* reason = text ? PyUnicode_AsUTF8AndSize(text, NULL) : NULL;
  char message[2048];
  snprintf(message, sizeof message, "%s: %s", what, reason ? reason : "no reason was given");
  if (status) TF_SetStatus(status, code, message);
  PyErr_Clear();
  Py_DecRef(text);
  Py_DecRef(kind);
  Py_DecRef(value);
  Py_DecRef(traceback);
}

static Object* connect_to_plait(void) {
  Object* entries = PyImport_ImportModule("plait._src.capi.entries");
  Dl_info own;
  if (!entries || !dladdr(&once, &own)) return NULL;
  Object* path = PyUnicode_DecodeFSDefault(own.dli_fname);
  Object* found = PyObject_CallMethod(entries, "connect", "Nii", path, PROTOCOL, owns_interpreter);
  Py_DecRef(entries);
  return found;
}

static int64_t call(const char* name, TF_Status* status, const int64_t* words, size_t count) {
  if (!dispatch && !(dispatch = connect_to_plait())) {
    report(status, TF_FAILED_PRECONDITION, "This libtensorflow cannot load plait in Python");
    return 0;
  }
  const int64_t first[FIRST_WORDS] = {W(name), W(status), status && TF_GetCode(status) != TF_OK};
  Object* arguments = PyTuple_New((ssize_t)count + FIRST_WORDS);
  int is_whole = arguments != NULL;
  for (size_t place = 0; is_whole && place < count + FIRST_WORDS; place++) {
    int64_t word = place < FIRST_WORDS ? first[place] : words[place - FIRST_WORDS];
    Object* number = PyLong_FromLongLong(word);
    is_whole = number && !PyTuple_SetItem(arguments, (ssize_t)place, number);
  }
  Object* result = is_whole ? PyObject_CallObject(dispatch, arguments) : NULL;
  int64_t answer = 0;
  if (result) {
    answer = PyLong_AsLongLong(result);
    PyErr_Clear();
  } else {
    report(status, TF_INTERNAL, name);
  }
  Py_DecRef(result);
  Py_DecRef(arguments);
  return answer;
}

int64_t plait_forward(const char* name, TF_Status* status, const int64_t* words, size_t count) {
  pthread_once(&once, find_interpreter);
  if (failure[0] || !Py_IsInitialized()) {
    const char* reason = failure[0] ? failure : "The host program has shut Python down.";
    if (status) TF_SetStatus(status, TF_FAILED_PRECONDITION, reason);
    return 0;
  }
  if (owns_interpreter && !PyGILState_GetThisThreadState()) {
    /* Making a thread's state costs more than a small run, so it lasts until the thread ends. */
    PyGILState_Ensure();
    pthread_setspecific(kept_state, PyEval_SaveThread());
  }
  int held = PyGILState_Ensure();
  int64_t answer = call(name, status, words, count);
  PyGILState_Release(held);
  return answer;
}
