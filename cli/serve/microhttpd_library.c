#include "microhttpd_library.h"

#include <dlfcn.h>

tg_status load_microhttpd(microhttpd *out, tg_error *error) {
    void *library = dlopen("libmicrohttpd.so.12", RTLD_LAZY);
    bool complete = library != NULL;
#define FIND(name) \
    complete = complete && (out->name = (__typeof__(out->name))dlsym(library, "MHD_" #name));
    MICROHTTPD_FUNCTIONS(FIND)
#undef FIND
    if (!complete)
        return fail(error, TG_ERROR_UNSUPPORTED,
                    "serving needs libmicrohttpd (%s); install it (libmicrohttpd12 on Debian)",
                    dlerror());
    return TG_OK;
}
