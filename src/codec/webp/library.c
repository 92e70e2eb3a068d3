#include "codec/webp/library.h"

TL_DEFINE_LIBRARY(tl_webp, TL_WEBP_FUNCTIONS, TL_WEBP_SONAME)
