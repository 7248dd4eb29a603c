/* The C interface between opgate and a provider. C++ authors want opgate.hpp.
 *
 * It lasts: every struct starts with its size and only ever grows at its end, lists hold pointers to structs,
 * and a field that a struct is too short to hold counts as zero. So a provider built today loads in every
 * later release. One built against a newer OPGATE_INTERFACE_VERSION is refused.
 *
 * opgate copies what it is given, strings included. What it passes is valid until the callback returns,
 * except that a call, its tensors and its workspace stay put from `setup` to `teardown`.
 */
#ifndef OPGATE_OPGATE_H
#define OPGATE_OPGATE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define OPGATE_INTERFACE_VERSION 1
#define OPGATE_MAX_DIMS 8
#define OPGATE_EXPORT __attribute__((visibility("default")))

/* Every callback returns one of these. With either of the last two, say why through host->set_message. */
enum { OPGATE_OK = 0, OPGATE_ERROR = 1, OPGATE_UNSUPPORTED = 2 /* the case is skipped, visibly */ };

enum { OPGATE_CPU = 0, OPGATE_CUDA = 1 };

enum { OPGATE_BOOLEAN = 0, OPGATE_INTEGER = 1, OPGATE_NUMBER = 2, OPGATE_TEXT = 3, OPGATE_LIST = 4 };

/* A named value: a parameter of a problem, or the declaration of one. */
typedef struct opgate_parameter {
  size_t size;
  const char* name;
  int32_t type;
  int32_t has_default; /* in a declaration: it is an option with this default, and not part of the shape */
  int64_t integer;     /* booleans too */
  double number;
  const char* text;
  const int64_t* list; /* of whole numbers */
  size_t list_length;
} opgate_parameter;

typedef struct opgate_problem {
  size_t size;
  const char* op;
  /* f64 f32 tf32 f16 bf16 f8e4m3 f8e5m2 i64 i32 i16 i8 u64 u32 u16 u8 bool bytes f4e2m1 f8e8m0, or one of the
   * operator's labels. tf32 is stored as f32. An element of f4e2m1 is a byte with two values, the first in
   * its low bits. It and f8e8m0 are compared as codes, like integers. */
  const char* dtype;
  const char* inputs; /* uniform, normal, shifted, wide, one of the operator's own, or a probe's name */
  const opgate_parameter* const* parameters; /* the operator's in its order, then any other options */
  size_t parameter_count;
} opgate_problem;

/* How an input is filled. The bits depend on the seed alone: not on the device, nor on the release. */
enum {
  /* As the case's `inputs` says, for a size `a` (0: 10) and a shift `b` (0: 100).
   * uniform: within ±a. normal: σ = a/2. shifted: within b ± a. wide: ±a, times 2^-16 to 1.
   * Integers are drawn from -a to a, or from 0 if unsigned; `bytes` are random bits. */
  OPGATE_FILL_CASE = 0,
  OPGATE_FILL_UNIFORM = 1,  /* from a up to b */
  OPGATE_FILL_NORMAL = 2,   /* mean a, σ b */
  OPGATE_FILL_INTEGERS = 3, /* whole numbers from a up to, and not including, b */
  /* Zeros, with about `a` values of ±1 along `axis`, from the first on, and ±2 last. Where a is 0: all ±1. */
  OPGATE_FILL_SIGNS = 4,
  OPGATE_FILL_CONSTANT = 5, /* a */
  OPGATE_FILL_CUSTOM = 6,   /* by the operator's make_inputs */
  OPGATE_FILL_FILE = 7      /* from the .npy file `path`, relative to the suite */
};

/* Which elements of a floating-point input get `pattern_value` in place of what the fill drew. A line is the
 * elements that differ only in their place along `pattern_axis`. */
enum {
  OPGATE_PATTERN_NONE = 0,
  /* Places along the axis, as a mask hides them. The axes before it take turns: all but the last place, a
   * leading run, a middle run, a trailing run, scattered places, all but the first. One is always left. */
  OPGATE_PATTERN_MASK = 1,
  OPGATE_PATTERN_ONE_IN_LINE = 2,   /* one element of every third line, from the first line on */
  OPGATE_PATTERN_FIRST_IN_LINE = 3, /* the first element of those lines */
  OPGATE_PATTERN_SCATTERED = 4      /* the first element, the last, and about one in 16 */
};

enum {
  OPGATE_INPUT = 1,
  OPGATE_OUTPUT = 2,          /* with OPGATE_INPUT: updated in place, and restored between calls */
  OPGATE_OVERWRITTEN = 4,     /* an input that a call may use up: restored between calls, and not checked */
  OPGATE_HAS_BOUNDS = 8,      /* the reference gives each element's bound, so `scaled` is checked */
  OPGATE_OWN_COMPARISON = 16, /* judged by the operator's compare, and not by the reference */
  /* An output that is held to the base's in a paired run, and else to that of the first call. Every output of
   * an operator without a reference is one. */
  OPGATE_NO_REFERENCE = 32,
  OPGATE_CONSTANT = 64 /* an input with the same values for every seed and probe, which `setup` may pack */
};

/* An operator's declaration of one tensor. Inputs come first. */
typedef struct opgate_tensor_spec {
  size_t size;
  const char* name;
  const char* dtype;
  uint32_t flags;
  int32_t ndim;
  int64_t shape[OPGATE_MAX_DIMS];
  int64_t strides[OPGATE_MAX_DIMS]; /* in elements; all zero: row-major and dense */
  int64_t offset;                   /* elements past a 256-byte boundary, for a tensor that is not aligned */

  int32_t fill;
  int32_t axis;
  double a;
  double b;
  const char* path;

  double rel_l2_limit; /* 0: by dtype. Integer outputs must match exactly unless they have one */
  double scaled_limit; /* 0: 1 */
  double drift_floor;  /* the rel_l2 under which drift is harmless. 0: by dtype */
  /* Where the reference is dear: the output, in row-major order, is cut into rows of row_length elements, and
   * at most most_rows of them are compared, the first and the last always. 0: all. */
  int64_t row_length;
  int64_t most_rows;

  int32_t pattern;
  int32_t pattern_axis;
  double pattern_value; /* NaN is written with either sign */
} opgate_tensor_spec;

typedef struct opgate_tensor {
  size_t size;
  void* data;
  const char* name;
  const char* dtype;
  int32_t device;
  int32_t ndim;
  int64_t shape[OPGATE_MAX_DIMS];
  int64_t strides[OPGATE_MAX_DIMS]; /* in elements */
  uint32_t flags;
} opgate_tensor;

typedef struct opgate_call {
  size_t size;
  const opgate_problem* problem;
  const opgate_tensor* const* tensors; /* in the order of their declaration */
  size_t tensor_count;
  int32_t device;
  int32_t device_index;
  void* stream;    /* a cudaStream_t. Work on any other stream is timed all the same */
  void* workspace; /* poisoned before every call, so nothing in it lasts from one to the next */
  size_t workspace_bytes;
  const char* config; /* one of the implementation's candidates, which it must use; or empty */
  const char* hint;   /* the "config" that the base reported, for an autotuner to follow; or empty */
  uint64_t seed;      /* for make_inputs */
  /* The byte with which the outputs and the workspace are filled for this call. A library with a memory pool
   * of its own fills its free blocks with it in `before`. */
  int32_t poison;
  int32_t timed;     /* whether this call is a sample, or warms one up */
  int32_t capturing; /* whether `before` and `run` are being captured in a CUDA graph */
} opgate_call;

/* Where a reference writes one output: row_count rows of row_length elements, dense. */
typedef struct opgate_expected {
  size_t size;
  double* values;      /* null for an integer output */
  int64_t* integers;   /* null for any other */
  double* bounds;      /* null without OPGATE_HAS_BOUNDS */
  const int64_t* rows; /* which row of the output each is; null: all, in order */
  int64_t row_count;
  int64_t row_length;
} opgate_expected;

typedef struct opgate_host opgate_host;

typedef struct opgate_operator {
  size_t size;
  const char* name;
  void* self; /* passed to every callback */
  const opgate_parameter* const* parameters;
  size_t parameter_count;
  const char* dtypes; /* separated by commas; null: any */
  const char* inputs; /* more names for a case's `inputs`, separated by commas; or null */

  /* Declares the tensors, the work and the probes through the host. Needs no device. */
  int (*describe)(void* self, const opgate_host* host, const opgate_problem* problem);
  /* Fills the OPGATE_FILL_CUSTOM inputs, in host memory, from call->seed. The others are filled already. */
  int (*make_inputs)(void* self, const opgate_host* host, const opgate_call* call);
  /* One entry of `expected` for each output. `reference` sees host memory, and `reference_cuda`, which is
   * preferred on a GPU, the card's. */
  int (*reference)(void* self, const opgate_host* host, const opgate_call* call,
                   const opgate_expected* const* expected);
  int (*reference_cuda)(void* self, const opgate_host* host, const opgate_call* call,
                        const opgate_expected* const* expected);
  /* Scores the OPGATE_OWN_COMPARISON output call->tensors[tensor], in host memory: 0 is right, over 1 fails.
   */
  int (*compare)(void* self, const opgate_host* host, const opgate_call* call, size_t tensor, double* score);

  const char* labels;  /* packed types, such as q4_0, that a case may have as its dtype; separated by commas,
                          or null */
  int32_t any_options; /* a case may have options that are not among the parameters */

  /* Like make_inputs and compare, which are still needed, but on the card's memory, and preferred on a GPU.
   * They spare copying large tensors to the host. */
  int (*make_inputs_cuda)(void* self, const opgate_host* host, const opgate_call* call);
  int (*compare_cuda)(void* self, const opgate_host* host, const opgate_call* call, size_t tensor,
                      double* score);
} opgate_operator;

enum {
  OPGATE_LIBRARY = 1,         /* the yardstick for the operator's other implementations */
  OPGATE_NONDETERMINISTIC = 2 /* repeats may differ in their last bits; each is held to the limits */
};

/* Only `run` is required, and only `run` is timed. */
typedef struct opgate_implementation {
  size_t size;
  const char* op;
  const char* name;
  void* self;
  int32_t device;
  uint32_t flags;
  const char* dtypes;     /* separated by commas; null: all of the operator's */
  const char* overwrites; /* names of inputs that it uses up, separated by commas; or null */

  int (*workspace)(void* self, const opgate_host* host, const opgate_problem* problem, size_t* bytes);
  /* Lists configurations for `opgate tune` to race, through host->add_candidate. */
  int (*candidates)(void* self, const opgate_host* host, const opgate_call* call);
  int (*setup)(void* self, const opgate_host* host, const opgate_call* call, void** state);
  int (*before)(void* self, const opgate_host* host, const opgate_call* call, void* state);
  int (*run)(void* self, const opgate_host* host, const opgate_call* call, void* state);
  int (*after)(void* self, const opgate_host* host, const opgate_call* call, void* state);
  /* For a library with a pool of its own: does what `run` does, and gives the most bytes that it held at
   * once. */
  int (*run_for_memory)(void* self, const opgate_host* host, const opgate_call* call, void* state,
                        int64_t* bytes);
  int (*teardown)(void* self, const opgate_host* host, void* state);

  /* Options of its own, such as a number of threads, beside the operator's. Each needs a default. */
  const opgate_parameter* const* options;
  size_t option_count;

  /* Under timing = "graph", opgate captures `before` and `run` on the call's stream. A library whose memory
   * pool or generators must know of a capture gives all three of these. `graph` is 0 or 1, and a capture
   * replaces the graph of that number. `after` follows a replay of graph 0. */
  int (*begin_capture)(void* self, const opgate_host* host, const opgate_call* call, void* state,
                       int32_t graph);
  int (*end_capture)(void* self, const opgate_host* host, const opgate_call* call, void* state,
                     int32_t graph);
  int (*replay)(void* self, const opgate_host* host, const opgate_call* call, void* state, int32_t graph);
} opgate_implementation;

struct opgate_host {
  size_t size;
  uint32_t version;
  void* context;  /* opgate's own */
  int32_t device; /* the kind that this run is for */

  void (*set_message)(const opgate_host* host, const char* message);

  /* While loading. add_library may also be called later, once a library is in use. */
  void (*add_operator)(const opgate_host* host, const opgate_operator* definition);
  void (*add_implementation)(const opgate_host* host, const opgate_implementation* implementation);
  void (*add_library)(const opgate_host* host, const char* name, const char* version);

  /* From describe. */
  void (*add_tensor)(const opgate_host* host, const opgate_tensor_spec* tensor);
  void (*set_work)(const opgate_host* host, double flops, double bytes); /* 0: not counted */
  /* More inputs on which every case is checked once: describe is asked again with problem->inputs = name, and
   * must give the same tensors with other fills. On an exact probe the output must equal the rounded
   * reference. */
  void (*add_probe)(const opgate_host* host, const char* name, int32_t exact);

  /* From an implementation. The keys are "kernel" (which one really ran) and "config" (what an autotuner
   * chose). */
  void (*report)(const opgate_host* host, const char* key, const char* value);
  void (*add_candidate)(const opgate_host* host, const char* config);
};

typedef struct opgate_provider {
  size_t size;
  uint32_t version; /* OPGATE_INTERFACE_VERSION */
  int (*load)(const opgate_host* host);
} opgate_provider;

/* The one function that a provider's shared library exports. */
OPGATE_EXPORT const opgate_provider* opgate_get_provider(void);

#ifdef __cplusplus
}
#endif
#endif
