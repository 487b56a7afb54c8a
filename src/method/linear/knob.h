#pragma once
#include <stdlib.h>
#define K(name, value) ({ static float v_ = -12345; if (v_ == -12345) v_ = getenv(name) ? atof(getenv(name)) : (value); v_; })
