#define LANES 8
#define TARGET "avx2,fma,f16c"
#define TABLE tipster_avx2
#include "table.h"
