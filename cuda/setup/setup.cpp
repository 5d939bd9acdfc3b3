#include "setup/setup.hpp"

#include <optional>

#include "setup/column_sums.hpp"
#include "setup/generator_table.hpp"

namespace g16 {
namespace {

constexpr size_t kKeyPointsPerGroup = 3;

// Walks the columns of a section: some of the inputs, and then some of the aux values.
class Columns {
 public:
  // `count` of them, from column `first`. A null bitmap chooses every variable of its kind.
  Columns(const Shape &shape, size_t first, size_t count, const u64 *input_bits,
          const u64 *aux_bits)
      : inputs_(shape.inputs),
        input_bits_(input_bits),
        aux_bits_(aux_bits),
        next_(first),
        left_(count) {}

  size_t left() const { return left_; }

  std::vector<u32> take(size_t most) {
    std::vector<u32> columns(lesser(most, left_));
    for (size_t taken = 0; taken < columns.size(); next_++) {
      columns[taken] = u32(next_);
      taken += is_chosen(next_);
    }
    left_ -= columns.size();
    return columns;
  }

 private:
  bool is_chosen(size_t column) const {
    const u64 *bits = column < inputs_ ? input_bits_ : aux_bits_;
    const size_t index = column < inputs_ ? column : column - inputs_;
    return !bits || bits[index / 64] >> index % 64 & 1;
  }

  size_t inputs_;
  const u64 *input_bits_, *aux_bits_;
  size_t next_, left_;
};

size_t g1_points(const Shape &shape) {
  const auto &points = shape.points;
  return kKeyPointsPerGroup + shape.inputs + points[kH] + points[kL] + points[kA] + points[kB1];
}

size_t g2_points(const Shape &shape) { return kKeyPointsPerGroup + shape.points[kB2]; }

size_t bytes_for(const Constraints &circuit, size_t capacity) {
  return Arena::footprint(sizeof(Secrets)) + PointBuffers::bytes_for(capacity) +
         GeneratorTable<Fp>::bytes_for(g1_points(circuit.shape())) +
         GeneratorTable<Fp2>::bytes_for(g2_points(circuit.shape())) +
         ColumnSums::bytes_for(circuit, capacity);
}

class Setup {
 public:
  Setup(const Constraints &circuit, SharedDevice &shared, const SetupRequest &request)
      : circuit_(circuit),
        shape_(circuit.shape()),
        capacity_(lesser(request.points_per_piece, g1_points(shape_))),
        workshop_(shared, bytes_for(circuit, capacity_), request.limit_bytes),
        file_(workshop_, capacity_ * sizeof(Affine<Fp2>), request.write) {
    workshop_.run([&](Device &device) {
      Arena memory = workshop_.arena();
      secrets_ = memory.take<Secrets>(1);
      buffers_ = PointBuffers::take(memory, capacity_);
      g1_.emplace(device, g1_points(shape_), memory, buffers_);
      g2_.emplace(device, g2_points(shape_), memory, buffers_);
      draw_secrets(device, secrets_, shape_.log_domain(), request.entropy);
      sums_.emplace(device, circuit, secrets_, capacity_, memory);
    });
  }

  void write_file() {
    const Fr *one = &secrets_->one;
    const Columns inputs(shape_, 0, shape_.inputs, nullptr, nullptr);
    const Columns aux(shape_, shape_.inputs, shape_.aux(), nullptr, nullptr);
    const Columns in_a(shape_, 0, shape_.points[kA], nullptr, circuit_.a_aux().words);
    const Columns in_b(shape_, 0, shape_.points[kB1], circuit_.b_input().words,
                       circuit_.b_aux().words);

    combine({&secrets_->beta, &secrets_->alpha, one});
    refuse_unused(aux);
    put_key();
    put_section(*g1_, "ic", inputs, &secrets_->gamma_inverse);
    put_h();
    put_section(*g1_, section_name(kL), aux, &secrets_->delta_inverse);
    combine({one, nullptr, nullptr});
    put_section(*g1_, section_name(kA), in_a, one);
    combine({nullptr, one, nullptr});
    put_section(*g1_, section_name(kB1), in_b, one);
    put_section(*g2_, section_name(kB2), in_b, one);
    file_.flush();
  }

 private:
  // Queues the making of some scalars, and returns where they will be.
  using ScalarMaker = std::function<const Fr *(Device &)>;

  void combine(const ColumnSums::Factors &factors) {
    workshop_.run([&](Device &device) { sums_->combine(device, factors); });
  }

  // The likeliest fault of a circuit, which is better found before gigabytes are written.
  void refuse_unused(Columns aux) {
    workshop_.run([&](Device &device) {
      while (aux.left() > 0) {
        sums_->gather(device, aux.take(capacity_), &secrets_->one, buffers_.scalars,
                      section_name(kL));
      }
    });
  }

  template <class F>
  void put_points(const GeneratorTable<F> &group, size_t count, const ScalarMaker &make) {
    file_.put_piece(count * sizeof(Affine<F>), [&](Device &device) {
      group.multiply(device, make(device), count);
      return buffers_.points;
    });
  }

  void put_key() {
    const auto put = [&](const auto &group, const Fr *secret) {
      put_points(*group, 1, [=](Device &) { return secret; });
    };
    put(g1_, &secrets_->alpha);
    put(g1_, &secrets_->beta);
    put(g2_, &secrets_->beta);
    put(g2_, &secrets_->gamma);
    put(g1_, &secrets_->delta);
    put(g2_, &secrets_->delta);
  }

  void put_h() {
    const u32 total = u32(shape_.points[kH]);
    file_.put_count(total);
    for (u32 first = 0; first < total; first += u32(capacity_)) {
      const u32 count = lesser(u32(capacity_), total - first);
      put_points(*g1_, count, [&](Device &device) {
        Fr *out = buffers_.scalars;
        device.run(WritePowers{{}, &secrets_->tau, &secrets_->h_scale, first, count, false, out},
                   divide_up(count, WritePowers::kRun));
        return out;
      });
    }
  }

  template <class F>
  void put_section(const GeneratorTable<F> &group, const char *name, Columns columns,
                   const Fr *scale) {
    file_.put_count(columns.left());
    while (columns.left() > 0) {
      put_points(group, lesser(capacity_, columns.left()), [&](Device &device) {
        sums_->gather(device, columns.take(capacity_), scale, buffers_.scalars, name);
        return buffers_.scalars;
      });
    }
  }

  const Constraints &circuit_;
  const Shape &shape_;
  const size_t capacity_;  // points in a piece
  Workshop workshop_;
  FileStream file_;
  Secrets *secrets_ = nullptr;  // on the device
  PointBuffers buffers_{};
  std::optional<GeneratorTable<Fp>> g1_;
  std::optional<GeneratorTable<Fp2>> g2_;
  std::optional<ColumnSums> sums_;
};

}  // namespace

void make_parameters(const Constraints &circuit, SharedDevice &shared,
                     const SetupRequest &request) {
  Setup(circuit, shared, request).write_file();
}

}  // namespace g16
