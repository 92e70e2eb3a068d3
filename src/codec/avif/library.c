#include "codec/avif/library.h"

TL_DEFINE_LIBRARY(tl_avif, TL_AVIF_FUNCTIONS, TL_AVIF_SONAME)
