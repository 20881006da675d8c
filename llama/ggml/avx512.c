#define LANES 16
#define TARGET "prfchw,avx512f,avx512vl,avx512bw,avx512dq,fma,f16c"
#define TABLE tipster_avx512
#include "table.h"
