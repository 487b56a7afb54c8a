/* The method `gtpm`: the paper's embedding, followed by its MLP. */
#pragma once

#include "method/method.h"

extern const tg_family tg_anonymous_walk_family;
