// The prime fields Fr and Fp, in Montgomery form and always fully reduced.
#pragma once

#include "field/inverse.hpp"
#include "field/moduli.hpp"

#ifdef G16_PTX_LIMBS
#include "field/limbs_ptx.hpp"
#else
#include "field/limbs_host.hpp"
#endif

// Registers make a product cheap to inline on the device; on the host a call is faster.
#ifdef __CUDA_ARCH__
#define G16_PRODUCT G16_INLINE
#else
#define G16_PRODUCT G16_OUTLINE
#endif

namespace g16 {

template <class M>
struct Field {
  using Plain = Integer<M>;

  Plain value;

  G16_INLINE static constexpr Field zero() { return {}; }
  G16_INLINE static constexpr Field one() { return {Plain::template of<Constant::kOne>()}; }

  G16_INLINE static Field from_plain(const Plain &plain) {
    return Field{Plain::template of<Constant::kRadixSquared>()} * Field{plain};
  }

  G16_INLINE Plain plain() const { return (*this * Field{Plain{{1}}}).value; }

  // Whether these bits are an element at all.
  G16_INLINE bool is_reduced() const {
    Plain difference = value;
    return subtract_limbs(difference, Plain::modulus()) != 0;
  }

  G16_INLINE bool is_zero() const { return *this == zero(); }

  G16_INLINE bool operator==(const Field &other) const {
    Limb difference = 0;
    G16_UNROLL
    for (int i = 0; i < Plain::kLimbs; i++) difference |= value.limb[i] ^ other.value.limb[i];
    return difference == 0;
  }

  G16_INLINE Field operator+(const Field &other) const {
    return reduced(add_limbs(value, other.value));
  }

  G16_INLINE Field operator-(const Field &other) const {
    Plain difference = value;
    const Limb borrow = subtract_limbs(difference, other.value);
    return {add_limbs_if(borrow, difference, Plain::modulus())};
  }

  G16_INLINE Field operator-() const { return zero() - *this; }
  G16_INLINE Field doubled() const { return *this + *this; }

  G16_PRODUCT Field operator*(const Field &other) const {
    return reduced(montgomery_product(value, other.value));
  }

  // A product that is only below twice the modulus, so it may be multiplied, squared and inverted,
  // and nothing else. That takes two spare bits, which Fr lacks.
  G16_PRODUCT Field times_to_factor(const Field &other) const {
    static_assert(M::word(Constant::kModulus, M::kBits / 64 - 1) >> 62 == 0);
    return {montgomery_product(value, other.value)};
  }

  G16_PRODUCT Field squared() const { return reduced(montgomery_square(value)); }

  // Zero gives zero.
  G16_INLINE Field inverse() const {
    return Field{ModularInverse<M>::of(value)} * Field{Plain::template of<Constant::kRadixCubed>()};
  }

  // For a value below twice the modulus.
  G16_INLINE static Field reduced(const Plain &wide) {
    Plain less = wide;
    const Limb borrow = subtract_limbs(less, Plain::modulus());
    G16_UNROLL
    for (int i = 0; i < Plain::kLimbs; i++) less.limb[i] ^= (less.limb[i] ^ wide.limb[i]) & borrow;
    return {less};
  }
};

using Fr = Field<FrModulus>;
using Fp = Field<FpModulus>;

}  // namespace g16
