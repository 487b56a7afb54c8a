/* pytorch_model.bin: a state dict written by torch.save, in the zip container or the legacy one. */
#pragma once

#include "store/archive.h"

/* Executes nothing. Tensors come out row-major, whatever their strides in the file. */
TG_MUST_USE tg_status tg_pytorch_open(const char *path, tg_archive **out, tg_error *error);
