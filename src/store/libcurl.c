#include "store/libcurl.h"

#include <dlfcn.h>

tg_status tg_libcurl_load(tg_libcurl *out, tg_error *error) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    bool complete = library != NULL;
#define FIND(name) \
    complete = complete && (out->name = (__typeof__(out->name))dlsym(library, "curl_" #name));
    TG_CURL_FUNCTIONS(FIND)
#undef FIND
    if (!complete)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "downloading needs libcurl (%s); install it (libcurl4 on Debian), or name "
                       "a folder that holds the model",
                       dlerror());
    return TG_OK;
}
