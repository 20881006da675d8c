// Compiles every vector kernel for one instruction set, as the table named TABLE.
#include "attention.h"
#include "logits.h"
#include "rows.h"
#include "stored.h"
#include "training.h"

const tipster_kernels TABLE = {
    .norm = norm, .swiglu = swiglu, .swiglu_back = swiglu_back, .rotate = rotate,
    .stored_product = stored_product, .recompute = recompute,
    .store = store, .attend = attend, .train_attend = train_attend, .train_attend_back = train_attend_back,
    .top_k = top_k, .log_sum_exp = log_sum_exp, .policy = policy, .policy_back = policy_back,
};
