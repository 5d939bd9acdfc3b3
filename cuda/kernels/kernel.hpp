// Every kernel that a back end must be able to run.
#pragma once

#include <variant>

#include "kernels/bucket_fold.hpp"
#include "kernels/bucket_tree.hpp"
#include "kernels/decode.hpp"
#include "kernels/evaluate_rows.hpp"
#include "kernels/fixed_base.hpp"
#include "kernels/noise.hpp"
#include "kernels/ntt.hpp"
#include "kernels/packed_witness.hpp"
#include "kernels/point_transform.hpp"
#include "kernels/row_scalars.hpp"
#include "kernels/setup_scalars.hpp"
#include "kernels/witness.hpp"

namespace g16 {

using ScalarKernel =
    std::variant<SeedTwiddles, ExtendTwiddles, NttPass<false>, NttPass<true>, CombineQuotient,
                 WeighByExponent, MultiplyRows, CombineRows, ClassifyValues, SignValues, PackKinds,
                 CountTerms, ListTerms, ListDigits, FindBuckets, RankBuckets, CheckPackedValues,
                 ExpandWitness, SumChunks, EvaluateRows, EvaluateMatrix, WritePowers, ScatterTerms,
                 GatherColumns, WriteNoise>;

template <class F>
using PointKernel =
    std::variant<DecodePoints<F>, CheckSubgroup<F>, AddPairs<F, BaseReader>,
                 AddPairs<F, ArrayReader>, SumHeavyNodes<F>, FillBuckets<F>, FoldBuckets<F>,
                 CollectFolds<F>, MultiplyFixedBase<F>, NormalizePoints<F>>;

using KeyKernel = std::variant<ScalePoints, PointButterflies>;

// In families, which the GPU back end compiles apart.
using Kernel = std::variant<ScalarKernel, PointKernel<Fp>, PointKernel<Fp2>, KeyKernel>;

}  // namespace g16
