/* Dunnock: translation, n-gram scoring, speech recognition and parsing with no heap.
 *
 * Memory. The library never allocates, opens a file or starts a thread. Each object has a `_size`
 * call that gives the bytes that it needs and an `_init` call that builds it in those bytes, which may
 * have any alignment. They must not be moved or touched while the handle is in use. Nothing is freed.
 *
 * Pointers. A pointer must be valid for the length that goes with it, and outputs must not overlap
 * inputs. A null pointer gives DUNNOCK_ERROR_NULL_POINTER, except for an array of length zero, a
 * config (null means the defaults) and a result that is marked optional.
 *
 * Text is UTF-8 with an explicit length. A text result ends with a NUL that its length leaves out, so
 * after DUNNOCK_ERROR_SHORT_BUFFER call again with a capacity of length + 1.
 *
 * Scores are natural logarithms. They are `float` in every build; a fixed-point build makes them with
 * integer instructions.
 *
 * Threads. A model may be shared. Any other object serves one thread at a time, unless it says otherwise.
 *
 * A bare-metal application defines `void dunnock_panic(void)`, which must not return. Only a bug in
 * the library calls it.
 */

#ifndef DUNNOCK_H
#define DUNNOCK_H

/* Generated from ffi/src. To update: DUNNOCK_UPDATE=1 cargo test --test header */

#include <stddef.h>
#include <stdint.h>

/**
 * The major version of the library that this header belongs to.
 */
#define DUNNOCK_VERSION_MAJOR 0

/**
 * Its minor version.
 */
#define DUNNOCK_VERSION_MINOR 1

/**
 * Its patch version.
 */
#define DUNNOCK_VERSION_PATCH 0

/**
 * A flag for `dunnock_model_open`: skip the checksum. A damaged model may then give wrong results,
 * but never a crash.
 */
#define DUNNOCK_OPEN_NO_CHECKSUM 1

/**
 * For a config's `scoring`: search in `float`. It is the default where the build has it.
 */
#define DUNNOCK_SCORING_F32 0

/**
 * For a config's `scoring`: search in fixed point, with the same result on every processor.
 */
#define DUNNOCK_SCORING_FIXED 1

/**
 * Success. Every other status is negative.
 */
#define DUNNOCK_OK 0

/**
 * An argument or a setting is out of range.
 */
#define DUNNOCK_ERROR_BAD_ARGUMENT -1

/**
 * A required pointer is null.
 */
#define DUNNOCK_ERROR_NULL_POINTER -2

/**
 * The call is not allowed in the object's present state.
 */
#define DUNNOCK_ERROR_WRONG_ORDER -3

/**
 * The result does not fit the buffer. The length needed was stored, and nothing was consumed.
 */
#define DUNNOCK_ERROR_SHORT_BUFFER -4

/**
 * The workspace is smaller than the matching `_size` call asked for.
 */
#define DUNNOCK_ERROR_SHORT_WORKSPACE -5

/**
 * The bytes do not start like a `.dnk` file.
 */
#define DUNNOCK_ERROR_NOT_A_MODEL -6

/**
 * The model is shorter than its header says.
 */
#define DUNNOCK_ERROR_TRUNCATED -7

/**
 * The checksum or a table of the model is wrong.
 */
#define DUNNOCK_ERROR_CORRUPT -8

/**
 * The model does not start at a multiple of 4 bytes.
 */
#define DUNNOCK_ERROR_MISALIGNED -9

/**
 * The model lacks the component that the call needs.
 */
#define DUNNOCK_ERROR_WRONG_KIND -10

/**
 * The model or the settings need a newer library, or a feature left out of this build.
 */
#define DUNNOCK_ERROR_UNSUPPORTED -11

/**
 * Text is not valid UTF-8.
 */
#define DUNNOCK_ERROR_INVALID_UTF8 -12

/**
 * The input is past a documented limit on size or work.
 */
#define DUNNOCK_ERROR_PAST_LIMIT -13

/**
 * The input holds a NaN or an infinity.
 */
#define DUNNOCK_ERROR_NOT_FINITE -14

/**
 * A word that must be known to the model is not.
 */
#define DUNNOCK_ERROR_UNKNOWN_WORD -15

/**
 * An opened model. `dunnock_model_open` fills it. It may be copied, and shared between threads.
 */
typedef struct dunnock_model {
  /**
   * The borrowed bytes.
   */
  const void *bytes;
  /**
   * Their length.
   */
  size_t length;
} dunnock_model;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The version of the linked library, such as "0.1.0".
 */
const char *dunnock_version(void);

/**
 * Checks the bytes of a `.dnk` file and borrows them. They must start at a multiple of 4 (64 is
 * fastest), stay unchanged and outlive every handle made from them. `flags` is 0 or
 * `DUNNOCK_OPEN_NO_CHECKSUM`.
 *
 * Fails with `NOT_A_MODEL`, `MISALIGNED`, `TRUNCATED`, `CORRUPT` or `UNSUPPORTED`.
 */
int32_t dunnock_model_open(const void *bytes, size_t length, uint32_t flags, struct dunnock_model *model);

/**
 * A static message for a status.
 */
const char *dunnock_status_text(int32_t status);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DUNNOCK_H */
