/* PyTorch's two containers, and the pickles in them. */
#include "store/pytorch.h"

#include "support/fuzz.h"

mutator *const mutate = LLVMFuzzerMutate;

void fuzz(tg_text input) {
    read_arrays(tg_pytorch_open, input);
}
