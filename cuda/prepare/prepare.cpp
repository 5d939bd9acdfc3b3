// README.md, beside this file, derives what is computed here, and gives the names.
#include "prepare/prepare.hpp"

#include "algorithms/ntt.hpp"
#include "key/prepared_file.hpp"
#include "prepare/columns.hpp"
#include "support/randomness.hpp"

namespace g16 {
namespace {

constexpr size_t kMostWrittenAtOnce = 64 << 20;

Fr element(u64 number) {
  Fr::Plain plain{};
  plain.merge_word(0, u32(number)), plain.merge_word(1, u32(number >> 32));
  return Fr::from_plain(plain);
}

// Scalars that nobody can foresee, so that no fault in a key goes with them.
class RandomVector {
 public:
  RandomVector() { system_entropy(&seed_, sizeof seed_); }
  Fr operator()(size_t index) const { return element(stir(stir(seed_ + index))); }

 private:
  u64 seed_;
};

bool are_equal(Xyzz<Fp> left, Xyzz<Fp> right) {
  right.y = -right.y;
  left.add(right);
  return left.is_infinity();
}

class Preparation {
 public:
  Preparation(const ParamsFile &params, const Constraints &circuit, SharedDevice &shared,
              const PrepareRequest &request)
      : params_(params),
        circuit_(circuit),
        request_(request),
        shape_(params.shape()),
        n_(shape_.domain()),
        inverse_n_(inverse_of_size(shape_.log_domain())),
        inverse_n_squared_(inverse_n_.squared()),
        tiler_(shared, shape_.log_domain(), lesser(request.tile_bits, shape_.log_domain() + 2),
               request.limit_bytes, [this](size_t work) { report(work); }),
        shifted_(n_),
        weights_(n_) {
    header_.params_digest = params.digest(), header_.circuit_digest = circuit.digest();
    header_.rows = circuit.rows(), header_.variables = shape_.witness_values();
    for_each_row([&](const BlockView &block, u32 row) {
      shifted_[block.first_row + row] = block.is_shifted(row);
      weights_[block.first_row + row] = block.is_shifted(row) ? inverse_n_squared_ : Fr::zero();
    });
    tiler_.differentiate(weights_);
  }

  void write_file() {
    request_.write(&header_, sizeof header_);
    write_points();
    require_agreement();
    if (params_.modified_since_opening()) throw params_.refusal("has changed while it was read");
    request_.write(checksums_.data(), sizeof checksums_);
  }

 private:
  void write_points() {
    Points l(shape_.witness_values()), rows(n_);
    read(kL, &l[64 * shape_.input_words()]);
    original_sum_ = tiler_.dot(l.data(), l.size(), w_);

    // U
    read_h(rows);
    tiler_.scale(rows, [&](size_t j) { return -element(j) * inverse_n_squared_; });
    transform_back(rows);
    add_rows_to_columns(tiler_, circuit_, kMatrixC, rows, nullptr, l);

    // G
    read_h(rows);
    transform_back(rows);
    write_section(kH, rows.data(), header_.rows, x_);

    // V, in two parts
    add_rows_to_columns(tiler_, circuit_, kMatrixB, rows, &weights_, l);
    for_each_index(n_, [&](size_t row) {
      if (!shifted_[row]) rows[row] = {};
    });
    tiler_.transform(rows);
    const Fr inverse_n_cubed = inverse_n_squared_ * inverse_n_;
    tiler_.scale(rows, [&](size_t j) { return element(j) * inverse_n_cubed; });
    transform_back(rows);
    add_rows_to_columns(tiler_, circuit_, kMatrixB, rows, nullptr, l);
    write_section(kL, l.data(), l.size(), w_);
  }

  // <x, G> + <w, L'> must be <w, L> + <y, H>, where y takes transforms of scalars only.
  void require_agreement() {
    Scalars y(n_), product(n_);
    multiply(kMatrixB, product), multiply(kMatrixB, y);
    tiler_.differentiate(y);
    for_each_index(n_, [&](size_t row) {
      const Fr from_v = shifted_[row] ? y[row] * inverse_n_squared_ : Fr::zero();
      y[row] = (row < header_.rows ? x_(row) : Fr::zero()) + weights_[row] * product[row] + from_v;
    });
    multiply(kMatrixC, product);
    tiler_.transform_back(y), tiler_.transform_back(product);

    Points h(n_);
    read_h(h);
    original_sum_.add(tiler_.dot(h.data(), n_, [&](size_t j) {
      return y[j] - element(j) * product[j] * inverse_n_squared_;
    }));
    if (are_equal(original_sum_, prepared_sum_)) return;
    throw Error(
        G16_ERROR_DEVICE,
        "the prepared key does not agree with its parameters: either they have "
        "a point outside the subgroup, which `pysupraseal inspect --full` finds, or the device "
        "or the host's memory is faulty");
  }

  void report(size_t work) {
    const size_t total = 4 * Tiler::work_of_transform(shape_.log_domain()) + 2 * n_;
    request_.progress(work_done_ += work, total);
  }

  void read(Query query, Affine<Fp> *out) {
    SectionOwner owner;
    tiler_.read(Section(source_of(params_, query, 0), owner), out);
  }

  void read_h(Points &points) {
    read(kH, points.data());
    points[n_ - 1] = {};
  }

  void transform_back(Points &points) {
    tiler_.transform(points);
    points.negate_indices();
  }

  void write_section(Query query, const Affine<Fp> *points, size_t count,
                     const RandomVector &scalars) {
    checksums_[query] = tiler_.checksum(points, count, header_.checksum_key());
    prepared_sum_.add(tiler_.dot(points, count, scalars));
    constexpr size_t kStep = kMostWrittenAtOnce / sizeof *points;
    for (size_t first = 0; first < count; first += kStep) {
      request_.write(points + first, lesser(kStep, count - first) * sizeof *points);
    }
  }

  template <class Work>
  void for_each_row(const Work &work) const {
    for (const RowBlock &block : circuit_.blocks()) {
      const BlockView view = block.host_view();
      for_each_index(view.row_count, [&](size_t row) { work(view, u32(row)); });
    }
  }

  // By w. Rows past the circuit's are left alone.
  void multiply(Matrix which, Scalars &out) {
    for_each_row([&](const BlockView &block, u32 row) {
      const MatrixView &matrix = block.matrices[which];
      Fr sum = Fr::zero();
      for (auto [term, end] = matrix.terms_of(row); term < end; term++) {
        sum = sum + matrix.coefficient(term) * w_(position_of(shape_.inputs, matrix.column(term)));
      }
      out[block.first_row + row] = sum;
    });
    report(0);
  }

  const ParamsFile &params_;
  const Constraints &circuit_;
  const PrepareRequest &request_;
  const Shape &shape_;
  const size_t n_;
  const Fr inverse_n_, inverse_n_squared_;
  size_t work_done_ = 0;
  Tiler tiler_;
  HostVector<bool> shifted_;  // p
  Scalars weights_;           // Dp / n^2
  PreparedHeader header_{};
  PreparedChecksums checksums_{};
  const RandomVector x_, w_;
  Xyzz<Fp> original_sum_{}, prepared_sum_{};
};

}  // namespace

void prepare_key(const ParamsFile &params, const Constraints &circuit, SharedDevice &shared,
                 const PrepareRequest &request) {
  circuit.require_fit(params.shape());
  Preparation(params, circuit, shared, request).write_file();
}

}  // namespace g16
