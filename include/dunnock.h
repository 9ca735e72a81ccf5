/* Dunnock: translation, n-gram scoring, speech recognition and parsing with no heap.
 *
 *     dunnock_model *model;
 *     dunnock_translator *translator;
 *     char french[256];
 *     if (dunnock_model_load("en-fr.dnk", 0, &model) != DUNNOCK_OK) return 1;
 *     if (dunnock_translator_create(model, NULL, &translator) != DUNNOCK_OK) return 1;
 *     if (dunnock_translate(translator, "Thank you.", 10, french, sizeof french, NULL) == DUNNOCK_OK) puts(french);
 *     dunnock_destroy(translator);
 *     dunnock_model_unload(model);
 *
 * Memory. Apart from the calls marked as hosted, the library never allocates, opens a file or starts a
 * thread. Each object has a `_size` call that gives the bytes that it needs and an `_init` call that
 * builds it in those bytes, which may have any alignment. They must not be moved or touched while the
 * handle is in use, and there is nothing to free.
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
 * A file cannot be opened or mapped. On POSIX systems, `errno` says why.
 */
#define DUNNOCK_ERROR_FILE -100

/**
 * A `_create` call cannot allocate its workspace.
 */
#define DUNNOCK_ERROR_NO_MEMORY -101

/**
 * For an input's `kind`: `values` has, for each step, a `float` log-likelihood for each state. Minus
 * infinity rules a state out. Every model takes these.
 */
#define DUNNOCK_HMM_SCORES 0

/**
 * For an input's `kind`: `values` has a `uint32_t` symbol for each step.
 */
#define DUNNOCK_HMM_SYMBOLS 1

/**
 * For an input's `kind`: `values` has a vector of `float` for each step.
 */
#define DUNNOCK_HMM_VECTORS 2

/**
 * Stands in a path at the steps that were undecided when the last possible path ended.
 */
#define DUNNOCK_HMM_NO_STATE 4294967295

/**
 * The id of every word that the model does not know.
 */
#define DUNNOCK_LM_UNKNOWN 0

/**
 * The id of `<s>`, which `dunnock_lm_begin` has already passed.
 */
#define DUNNOCK_LM_BEGIN 1

/**
 * The id that ends a sentence.
 */
#define DUNNOCK_LM_END 2

/**
 * For a config's `search`: exhaustive for an imported grammar, pruned for a trained one.
 */
#define DUNNOCK_PARSE_DEFAULT 0

/**
 * For a config's `search`: find the best tree. A chart that does not fit gives `SHORT_WORKSPACE`.
 */
#define DUNNOCK_PARSE_EXHAUSTIVE 1

/**
 * For a config's `search`: use a beam, which widens before it reports no parse and narrows to fit the chart.
 */
#define DUNNOCK_PARSE_PRUNED 2

/**
 * A listener's event: nothing has happened.
 */
#define DUNNOCK_EVENT_NONE 0

/**
 * A keyword was said. If the model also has a grammar, a command or a rejection comes next.
 */
#define DUNNOCK_EVENT_KEYWORD 1

/**
 * A sentence of the grammar was said.
 */
#define DUNNOCK_EVENT_COMMAND 2

/**
 * Speech was not in the grammar, or no command came in time after a wake word.
 */
#define DUNNOCK_EVENT_REJECTED 3

/**
 * The most features that a translation has.
 */
#define DUNNOCK_MAX_FEATURES 32

/**
 * A speech recogniser, for one stream of mono audio of any length.
 */
typedef struct dunnock_asr dunnock_asr;

/**
 * Decodes one stream of a CTC model's scores, of any length.
 */
typedef struct dunnock_ctc dunnock_ctc;

/**
 * A Viterbi decoder and forward-backward for one HMM.
 */
typedef struct dunnock_hmm dunnock_hmm;

/**
 * Recognises and translates one stream of mono audio of any length.
 */
typedef struct dunnock_interpreter dunnock_interpreter;

/**
 * Listens to one stream of mono audio: for commands, for keywords, or for a wake word and then a command.
 */
typedef struct dunnock_listener dunnock_listener;

/**
 * An n-gram model. It never changes, so threads may share one.
 */
typedef struct dunnock_lm dunnock_lm;

/**
 * A parser.
 */
typedef struct dunnock_parser dunnock_parser;

/**
 * Chooses among translations. It needs a model that was given a rescorer, and a build with the feature
 * `translate-extras`. Its arithmetic is all in integers.
 */
typedef struct dunnock_rescorer dunnock_rescorer;

/**
 * A translator.
 */
typedef struct dunnock_translator dunnock_translator;

/**
 * Spells words in another script, or as phones. It needs a build with the feature `translate-extras`. A
 * translator whose model has a transliterator uses it without this.
 */
typedef struct dunnock_transliterator dunnock_transliterator;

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

/**
 * The settings of an HMM decoder.
 */
typedef struct dunnock_hmm_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * How many steps Viterbi remembers (128). A sequence that fits is decoded exactly.
   */
  uint32_t window;
  /**
   * The longest sequence for `dunnock_hmm_posteriors` (0).
   */
  uint32_t posterior_steps;
} dunnock_hmm_config;

/**
 * A run of observations.
 */
typedef struct dunnock_hmm_input {
  /**
   * `DUNNOCK_HMM_SCORES`, `DUNNOCK_HMM_SYMBOLS` or `DUNNOCK_HMM_VECTORS`.
   */
  uint32_t kind;
  /**
   * The observations, step after step.
   */
  const void *values;
  /**
   * The number of steps.
   */
  size_t steps;
} dunnock_hmm_input;

/**
 * What an HMM call found.
 */
typedef struct dunnock_hmm_result {
  /**
   * The log probability in units of 1/65536, which stays precise over millions of steps.
   */
  int64_t exact_score;
  /**
   * The number of steps written, or the number needed after `SHORT_BUFFER`.
   */
  size_t steps;
  /**
   * The log probability; minus infinity if no path is possible.
   */
  float score;
  /**
   * How often a full window forced a choice between live paths. If never, the path is the best one.
   */
  uint32_t forced;
} dunnock_hmm_result;

/**
 * Settings of an n-gram model.
 */
typedef struct dunnock_lm_config {
  /**
   * The size of this struct. `dunnock_lm_config_default` sets it.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
} dunnock_lm_config;

/**
 * Settings of a translator. They determine the size of its workspace.
 */
typedef struct dunnock_translator_config {
  /**
   * The size of this struct. `dunnock_translator_config_default` sets it.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * Partial translations kept at each step, from 1 to 20,000. Fewer is faster and smaller.
   */
  uint32_t beam;
  /**
   * The longest N-best list that will be asked for, from 1 to 10,000.
   */
  uint32_t nbest;
  /**
   * The most words searched at once, from 1 to 64. Longer sentences are translated in pieces.
   */
  uint32_t piece_words;
  /**
   * The most entries of a glossary.
   */
  uint32_t glossary_entries;
} dunnock_translator_config;

/**
 * The settings of a parser.
 */
typedef struct dunnock_parser_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * One of `DUNNOCK_PARSE_...`.
   */
  uint32_t search;
  /**
   * The most words of a sentence (40).
   */
  uint32_t max_words;
  /**
   * The most bytes of those words together; 0 means 32 for each.
   */
  uint32_t max_bytes;
  /**
   * The most trees of a sentence (1).
   */
  uint32_t trees;
  /**
   * The room for the chart; 0 means enough for any sentence, or for a latent grammar any usual one.
   */
  uint32_t chart_bytes;
  /**
   * The most tokens of the meanings that are being built at one time (2048), at 12 bytes each.
   */
  uint32_t meaning_tokens;
  /**
   * The beam; 0 means the default.
   */
  float beam;
  /**
   * 1 splits text at white space only, and matches words exactly.
   */
  uint32_t tokenized;
  /**
   * 1 makes the default chart big enough for `dunnock_parser_count`.
   */
  uint32_t counting;
} dunnock_parser_config;

/**
 * How to recognise. Beams and scores are natural logarithms.
 */
typedef struct dunnock_asr_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * The rate of the audio, from 4000 to 384000. The default is 16000.
   */
  uint32_t sample_rate;
  /**
   * How much speech to hear before searching any, unless the speaker pauses first. The default suits
   * live audio; 15000 is more accurate for a recording.
   */
  uint32_t warm_up_ms;
  /**
   * The silence after a word that ends an utterance, from 200.
   */
  uint32_t end_silence_ms;
  /**
   * The most words that `dunnock_asr_align` will be given. The default is 0.
   */
  uint32_t transcript_words;
  /**
   * How many different sentences to find for each utterance, up to 100.
   */
  uint32_t nbest;
  /**
   * The beams narrow to keep about this many phone HMMs.
   */
  uint32_t max_active;
  /**
   * Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
   */
  uint32_t lattice_nodes;
  /**
   * Room for pronunciation trees. It changes speed only.
   */
  uint32_t cache_bytes;
  /**
   * A path this far behind the best is dropped.
   */
  float beam;
  /**
   * The same for a path that ends a word.
   */
  float word_beam;
  /**
   * What the language model's scores are multiplied by.
   */
  float language_weight;
  /**
   * Added for each word.
   */
  float word_score;
  /**
   * Added for each silence.
   */
  float silence_score;
  /**
   * Added for each noise.
   */
  float noise_score;
} dunnock_asr_config;

/**
 * How to listen.
 */
typedef struct dunnock_listener_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * The rate of the audio, from 4000 to 384000. The default is 16000.
   */
  uint32_t sample_rate;
  /**
   * From 0 to 1, and 0.5 by default. Higher misses fewer commands and keywords, and takes more other
   * speech for them. At 1, no sentence of the grammar is rejected.
   */
  float sensitivity;
  /**
   * How much speech to hear before searching any, unless the speaker pauses first.
   */
  uint32_t warm_up_ms;
  /**
   * The silence that ends a whole command, from 200. Within an unfinished one, it takes twice as much.
   */
  uint32_t end_silence_ms;
  /**
   * How long to wait for a command to start after a wake word.
   */
  uint32_t timeout_ms;
  /**
   * The search keeps about this many phone HMMs. With 0, the number suits the grammar and its lists.
   */
  uint32_t max_active;
} dunnock_listener_config;

/**
 * Something that may be said where the grammar has a list.
 */
typedef struct dunnock_list_entry {
  /**
   * The name of the list.
   */
  const char *list;
  /**
   * The length of that.
   */
  size_t list_length;
  /**
   * One or more words. Results have them as one word, spelled just so.
   */
  const char *text;
  /**
   * The length of that.
   */
  size_t text_length;
  /**
   * Its phones, with spaces between. For another pronunciation, repeat the entry.
   */
  const char *phones;
  /**
   * The length of that. With 0, the model's dictionary gives the phones.
   */
  size_t phones_length;
} dunnock_list_entry;

/**
 * Settings of a rescorer. They determine the size of its workspace.
 */
typedef struct dunnock_rescorer_config {
  /**
   * The size of this struct. `dunnock_rescorer_config_default` sets it.
   */
  uint32_t size;
  /**
   * The most words of a source and of a translation, from 1 to 4,096.
   */
  uint32_t max_words;
} dunnock_rescorer_config;

/**
 * Settings of a transliterator.
 */
typedef struct dunnock_transliterator_config {
  /**
   * The size of this struct. `dunnock_transliterator_config_default` sets it.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
} dunnock_transliterator_config;

/**
 * How to decode CTC scores. Beams and scores are natural logarithms.
 */
typedef struct dunnock_ctc_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * The silence after a word that ends an utterance, from 200.
   */
  uint32_t end_silence_ms;
  /**
   * How many different sentences to find for each utterance, up to 100.
   */
  uint32_t nbest;
  /**
   * The most paths to keep, up to 8000.
   */
  uint32_t max_active;
  /**
   * Room for finished words. With less, confidences and N-best lists rest on fewer rivals.
   */
  uint32_t lattice_nodes;
  /**
   * Room for the text of `dunnock_ctc_set_hot_words`. The default is 4096.
   */
  uint32_t hot_word_bytes;
  /**
   * Room for the text of `dunnock_ctc_align`. The default is 0.
   */
  uint32_t transcript_bytes;
  /**
   * A path this far behind the best is dropped. A grammar or a transcript gets several times as much.
   */
  float beam;
  /**
   * The same for a token, behind the best of its frame.
   */
  float token_beam;
  /**
   * What the language model's scores are multiplied by.
   */
  float language_weight;
  /**
   * Added for each word.
   */
  float word_score;
  /**
   * The score of a word that the n-gram model lacks, before that of its letters.
   */
  float unknown_score;
  /**
   * Added for each word of a hot phrase.
   */
  float hot_word_score;
  /**
   * For a grammar, from 0 to 1, and 0.5 by default. At 1, no sentence of the grammar is rejected.
   */
  float sensitivity;
} dunnock_ctc_config;

/**
 * How to interpret. The fields that `dunnock_asr_config` has too mean the same.
 */
typedef struct dunnock_interpreter_config {
  /**
   * The size of this struct.
   */
  uint32_t size;
  /**
   * `DUNNOCK_SCORING_F32` or `DUNNOCK_SCORING_FIXED`.
   */
  uint32_t scoring;
  /**
   * The rate of the audio. The default is 16000.
   */
  uint32_t sample_rate;
  /**
   * How much speech to hear before searching any, unless the speaker pauses first.
   */
  uint32_t warm_up_ms;
  /**
   * The silence after a word that ends an utterance, from 200.
   */
  uint32_t end_silence_ms;
  /**
   * How many of the recogniser's sentences to weigh, up to 100.
   */
  uint32_t nbest;
  /**
   * The recogniser keeps about this many phone HMMs.
   */
  uint32_t max_active;
  /**
   * Room for pronunciation trees. It changes speed only.
   */
  uint32_t cache_bytes;
  /**
   * Partial translations kept at each step.
   */
  uint32_t translation_beam;
  /**
   * The most entries of a glossary.
   */
  uint32_t glossary_entries;
  /**
   * What a translation's score is multiplied by before it is added to the recogniser's, from 0 to 100.
   */
  float translation_weight;
} dunnock_interpreter_config;

/**
 * A recognised word.
 */
typedef struct dunnock_asr_word {
  /**
   * When it starts, counted from the first sample since the last reset.
   */
  uint64_t start_ms;
  /**
   * When it ends.
   */
  uint64_t end_ms;
  /**
   * Its spelling, inside the model. It does not end with a NUL.
   */
  const char *text;
  /**
   * The length of that.
   */
  size_t length;
  /**
   * An estimate of the probability that it is right. It is 0 in a partial result.
   */
  float confidence;
} dunnock_asr_word;

/**
 * Facts about a sentence and its utterance.
 */
typedef struct dunnock_asr_result {
  /**
   * The sentence's acoustic log-likelihood, plus its weighted language score and penalties.
   */
  float score;
  /**
   * The number of sentences, from 1 to the config's `nbest`.
   */
  uint32_t sentences;
  /**
   * 1 if the utterance ended on a whole sentence. An alignment that did not has failed.
   */
  uint32_t complete;
  /**
   * The frames searched.
   */
  uint32_t frames;
  /**
   * Those in which a full beam pruned harder.
   */
  uint32_t crowded_frames;
  /**
   * The most phone HMMs that were active at once.
   */
  uint32_t peak_active;
} dunnock_asr_result;

/**
 * What the model remembers of the words so far. Copy it freely. States that `memcmp` finds equal give
 * equal scores from then on. All zeros is the state with no context.
 */
typedef struct dunnock_lm_state {
  /**
   * Private.
   */
  uint32_t nodes[8];
} dunnock_lm_state;

/**
 * The score of one word.
 */
typedef struct dunnock_lm_word_score {
  /**
   * The natural logarithm of its probability.
   */
  float score;
  /**
   * The length of the longest n-gram that matched, from 1.
   */
  uint32_t matched;
} dunnock_lm_word_score;

/**
 * The score of a text.
 */
typedef struct dunnock_lm_text_score {
  /**
   * The natural logarithm of its probability.
   */
  float score;
  /**
   * The part of `score` that unknown words make.
   */
  float unknown_score;
  /**
   * How many words were predicted, with the end of the sentence if it was scored.
   */
  uint32_t words;
  /**
   * How many of them are unknown.
   */
  uint32_t unknown_words;
} dunnock_lm_text_score;

/**
 * A possible next word.
 */
typedef struct dunnock_lm_prediction {
  /**
   * Its id, for `dunnock_lm_word`.
   */
  uint32_t word;
  /**
   * The natural logarithm of its probability.
   */
  float score;
} dunnock_lm_prediction;

/**
 * What a parser found.
 */
typedef struct dunnock_parse_result {
  /**
   * 1 if there is a tree. No parse is not a failure.
   */
  uint32_t found;
  /**
   * The tree's log probability; minus infinity if there is none.
   */
  float score;
  /**
   * The number of words.
   */
  uint32_t words;
  /**
   * How many of them the grammar lacks.
   */
  uint32_t unknown_words;
  /**
   * The number of the tree's nodes.
   */
  uint32_t nodes;
  /**
   * 1 if the beam had to narrow to fit the chart.
   */
  uint32_t narrowed;
  /**
   * 1 if a trained grammar has no parse, so that the tree only tags the words.
   */
  uint32_t flat;
} dunnock_parse_result;

/**
 * A constituent or a word. Nodes are listed parents first, from left to right.
 */
typedef struct dunnock_node {
  /**
   * Its label or word, with no final NUL. It lasts until the next sentence.
   */
  const char *label;
  /**
   * The bytes of the label.
   */
  uint32_t label_length;
  /**
   * The index of its parent, or -1.
   */
  int32_t parent;
  /**
   * The number of its children.
   */
  uint32_t children;
  /**
   * Its first word.
   */
  uint32_t start;
  /**
   * The word after its last.
   */
  uint32_t end;
  /**
   * 1 if it is a word.
   */
  uint8_t is_word;
  /**
   * 1 if it is a word that the grammar lacks.
   */
  uint8_t is_unknown;
} dunnock_node;

/**
 * Facts about a listener's last event.
 */
typedef struct dunnock_listener_result {
  /**
   * The public rule that a command matched, inside the model. It does not end with a NUL.
   */
  const char *intent;
  /**
   * The length of that. It is 0 unless the event is a command.
   */
  size_t intent_length;
  /**
   * The number of slots.
   */
  uint32_t slots;
  /**
   * How much better than any sequence of phones the words fit the sound, in nats. For a keyword, it is the margin
   * over the threshold.
   */
  float score;
  /**
   * The frames searched for a command.
   */
  uint32_t frames;
  /**
   * Those in which a full beam pruned harder.
   */
  uint32_t crowded_frames;
} dunnock_listener_result;

/**
 * A named part of a command.
 */
typedef struct dunnock_slot {
  /**
   * The name in its tag, inside the model. It does not end with a NUL.
   */
  const char *name;
  /**
   * The length of that.
   */
  size_t name_length;
  /**
   * The place in the command of the first word that it covers.
   */
  uint32_t first_word;
  /**
   * How many it covers.
   */
  uint32_t words;
} dunnock_slot;

/**
 * A target phrase, and where it came from. Each range includes its start and leaves out its end.
 */
typedef struct dunnock_phrase {
  /**
   * Its bytes in the translation.
   */
  size_t target_start;
  size_t target_end;
  /**
   * The bytes of the input that it translates.
   */
  size_t source_start;
  size_t source_end;
  /**
   * The same in words.
   */
  size_t source_word_start;
  size_t source_word_end;
  /**
   * 1 if the model had no translation, so that the source was copied.
   */
  uint32_t copied;
} dunnock_phrase;

/**
 * A place for one translation. The caller sets the first four fields, and the library the rest.
 */
typedef struct dunnock_translation {
  /**
   * Room for the text and its NUL.
   */
  char *text;
  size_t text_capacity;
  /**
   * Room for the phrases, or null if they are not wanted.
   */
  struct dunnock_phrase *phrases;
  size_t phrase_capacity;
  /**
   * The length of the text and the number of phrases, even if they did not fit.
   */
  size_t text_length;
  size_t phrase_count;
  /**
   * The weighted sum of the features.
   */
  float score;
  /**
   * The value of each feature. `dunnock_translator_feature` names them.
   */
  float features[DUNNOCK_MAX_FEATURES];
  uint32_t feature_count;
  /**
   * How many sentences and parts of sentences the input was translated in.
   */
  uint32_t pieces;
  /**
   * 1 if the beam was full at some point, and so pruned harder.
   */
  uint32_t beam_was_full;
} dunnock_translation;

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

/**
 * Fills `config`, of `size` bytes, with the defaults.
 */
int32_t dunnock_hmm_config_default(struct dunnock_hmm_config *config, size_t size);

/**
 * Stores the bytes that a decoder needs.
 */
int32_t dunnock_hmm_size(const struct dunnock_model *model,
                         const struct dunnock_hmm_config *config,
                         size_t *bytes);

/**
 * Builds a decoder in `memory`.
 */
int32_t dunnock_hmm_init(void *memory,
                         size_t bytes,
                         const struct dunnock_model *model,
                         const struct dunnock_hmm_config *config,
                         struct dunnock_hmm **hmm);

/**
 * Stores the number of states, and the length of a Gaussian model's vectors or else 0. Both are optional.
 */
int32_t dunnock_hmm_shape(const struct dunnock_hmm *hmm, size_t *states, size_t *dimensions);

/**
 * Stores the symbol for a word. A tagger has one for any word; other models may give `UNKNOWN_WORD`.
 */
int32_t dunnock_hmm_symbol(const struct dunnock_hmm *hmm, const char *word, size_t length, uint32_t *symbol);

/**
 * Writes the name of a state. `length` is optional.
 */
int32_t dunnock_hmm_state_name(const struct dunnock_hmm *hmm,
                               uint32_t state,
                               char *buffer,
                               size_t capacity,
                               size_t *length);

/**
 * Decodes a whole sequence, dropping any stream in progress, and writes a state for each step.
 *
 * This and the other calls that take input fail with `NOT_FINITE` for a NaN, `UNKNOWN_WORD` for a symbol
 * out of range, and `WRONG_KIND` for a kind that the model lacks. They then change nothing.
 */
int32_t dunnock_hmm_decode(struct dunnock_hmm *hmm,
                           const struct dunnock_hmm_input *input,
                           uint32_t *path,
                           size_t capacity,
                           struct dunnock_hmm_result *result);

/**
 * Goes on with a stream, writes the states that are now decided, and stores their number in `count`.
 * They are at most `input->steps + window / 2`, and do not depend on how the stream is cut.
 */
int32_t dunnock_hmm_feed(struct dunnock_hmm *hmm,
                         const struct dunnock_hmm_input *input,
                         uint32_t *path,
                         size_t capacity,
                         size_t *count);

/**
 * Writes the best guess so far for the undecided steps, which are at most `window`.
 */
int32_t dunnock_hmm_partial(struct dunnock_hmm *hmm,
                            uint32_t *path,
                            size_t capacity,
                            struct dunnock_hmm_result *result);

/**
 * Ends the stream and writes its remaining states, at most `window`. The next feed starts a new one.
 */
int32_t dunnock_hmm_finish(struct dunnock_hmm *hmm,
                           uint32_t *path,
                           size_t capacity,
                           struct dunnock_hmm_result *result);

/**
 * Drops the stream in progress.
 */
int32_t dunnock_hmm_reset(struct dunnock_hmm *hmm);

/**
 * Finds the likelihood of a sequence over all paths and, unless `capacity` is 0, writes the probability
 * of each state at each step. For that the sequence must fit `posterior_steps`, or it gives `PAST_LIMIT`.
 */
int32_t dunnock_hmm_posteriors(struct dunnock_hmm *hmm,
                               const struct dunnock_hmm_input *input,
                               float *posteriors,
                               size_t capacity,
                               struct dunnock_hmm_result *result);

/**
 * Hosted builds only. Maps a `.dnk` file and opens it. Replace the file only by renaming while it is loaded,
 * as the `dunnock` command does.
 *
 * Fails with `FILE`, or as `dunnock_model_open` does.
 */
int32_t dunnock_model_load(const char *path, uint32_t flags, struct dunnock_model **model);

/**
 * Hosted builds only. Releases a model from `dunnock_model_load`, after all that was made from it. It may be null.
 */
void dunnock_model_unload(struct dunnock_model *model);

/**
 * Hosted builds only. Allocates bytes at a multiple of 64, as suits a model, for `dunnock_destroy` to free.
 * It serves callers with no allocator of their own, such as JavaScript.
 */
int32_t dunnock_allocate(size_t bytes, void **memory);

/**
 * Hosted builds only. Frees an object from any `_create` call, or bytes from `dunnock_allocate`. It may be null.
 */
void dunnock_destroy(void *object);

/**
 * Hosted builds only. `dunnock_lm_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_lm_create(const struct dunnock_model *model,
                          const struct dunnock_lm_config *config,
                          struct dunnock_lm **lm);

/**
 * Hosted builds only. `dunnock_translator_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_translator_create(const struct dunnock_model *model,
                                  const struct dunnock_translator_config *config,
                                  struct dunnock_translator **translator);

/**
 * Hosted builds only. `dunnock_parser_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_parser_create(const struct dunnock_model *model,
                              const struct dunnock_parser_config *config,
                              struct dunnock_parser **parser);

/**
 * Hosted builds only. `dunnock_hmm_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_hmm_create(const struct dunnock_model *model,
                           const struct dunnock_hmm_config *config,
                           struct dunnock_hmm **hmm);

/**
 * Hosted builds only. `dunnock_asr_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_asr_create(const struct dunnock_model *model,
                           const struct dunnock_asr_config *config,
                           struct dunnock_asr **asr);

/**
 * Hosted builds only. `dunnock_listener_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_listener_create(const struct dunnock_model *model,
                                const struct dunnock_listener_config *config,
                                const struct dunnock_list_entry *entries,
                                size_t count,
                                struct dunnock_listener **listener);

/**
 * Hosted builds only. `dunnock_rescorer_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_rescorer_create(const struct dunnock_model *model,
                                const struct dunnock_rescorer_config *config,
                                struct dunnock_rescorer **rescorer);

/**
 * Hosted builds only. `dunnock_transliterator_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_transliterator_create(const struct dunnock_model *model,
                                      const struct dunnock_transliterator_config *config,
                                      struct dunnock_transliterator **transliterator);

/**
 * Hosted builds only. `dunnock_ctc_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_ctc_create(const struct dunnock_model *model,
                           const struct dunnock_ctc_config *config,
                           struct dunnock_ctc **ctc);

/**
 * Hosted builds only. `dunnock_interpreter_init` in memory of its own, for `dunnock_destroy` to free.
 */
int32_t dunnock_interpreter_create(const struct dunnock_model *model,
                                   const struct dunnock_interpreter_config *config,
                                   struct dunnock_interpreter **interpreter);

/**
 * Fills a config with the defaults. Pass `sizeof *config`.
 */
int32_t dunnock_interpreter_config_default(struct dunnock_interpreter_config *config, size_t size);

/**
 * The bytes that `dunnock_interpreter_init` needs.
 *
 * Fails with `WRONG_KIND` unless the model is a bundle of a recogniser for dictation and a translator.
 */
int32_t dunnock_interpreter_size(const struct dunnock_model *model,
                                 const struct dunnock_interpreter_config *config,
                                 size_t *bytes);

/**
 * Builds an interpreter in `memory`, ready for audio.
 */
int32_t dunnock_interpreter_init(void *memory,
                                 size_t bytes,
                                 const struct dunnock_model *model,
                                 const struct dunnock_interpreter_config *config,
                                 struct dunnock_interpreter **interpreter);

/**
 * As `dunnock_translator_set_glossary`.
 */
int32_t dunnock_interpreter_set_glossary(struct dunnock_interpreter *interpreter,
                                         const char *entries,
                                         size_t length);

/**
 * As `dunnock_asr_feed`. An utterance is translated as it ends.
 */
int32_t dunnock_interpreter_feed(struct dunnock_interpreter *interpreter,
                                 const int16_t *samples,
                                 size_t count,
                                 size_t *taken,
                                 uint32_t *ended);

/**
 * As `dunnock_asr_feed_f32`.
 */
int32_t dunnock_interpreter_feed_f32(struct dunnock_interpreter *interpreter,
                                     const float *samples,
                                     size_t count,
                                     size_t *taken,
                                     uint32_t *ended);

/**
 * Ends the audio. The result is then the last utterance, whose texts may be empty.
 */
int32_t dunnock_interpreter_finish(struct dunnock_interpreter *interpreter);

/**
 * Forgets all audio. Results are then those of a new interpreter with the same glossary.
 */
int32_t dunnock_interpreter_reset(struct dunnock_interpreter *interpreter);

/**
 * Writes the best guess at the words of the utterance so far, with no capitals and no translation.
 */
int32_t dunnock_interpreter_partial(struct dunnock_interpreter *interpreter,
                                    char *text,
                                    size_t capacity,
                                    size_t *length);

/**
 * Writes what was said, with capitals and a final mark.
 */
int32_t dunnock_interpreter_transcript(const struct dunnock_interpreter *interpreter,
                                       char *text,
                                       size_t capacity,
                                       size_t *length);

/**
 * Writes its translation.
 */
int32_t dunnock_interpreter_translation(const struct dunnock_interpreter *interpreter,
                                        char *text,
                                        size_t capacity,
                                        size_t *length);

/**
 * Writes the words of the transcript as the recogniser spells them, and stores how many there are, even if they do
 * not fit.
 */
int32_t dunnock_interpreter_words(const struct dunnock_interpreter *interpreter,
                                  struct dunnock_asr_word *words,
                                  size_t capacity,
                                  size_t *count);

/**
 * Stores the facts about the utterance. The score includes the weighted one of the translation.
 */
int32_t dunnock_interpreter_describe(const struct dunnock_interpreter *interpreter,
                                     struct dunnock_asr_result *result);

/**
 * Fills `config` with the defaults. Pass `sizeof *config` as `size`.
 */
int32_t dunnock_lm_config_default(struct dunnock_lm_config *config, size_t size);

/**
 * Stores the bytes that `dunnock_lm_init` needs: about a kilobyte, whatever the model.
 */
int32_t dunnock_lm_size(const struct dunnock_model *model,
                        const struct dunnock_lm_config *config,
                        size_t *bytes);

/**
 * Views the model's n-grams: its own or, failing that, those of its translator or recogniser.
 */
int32_t dunnock_lm_init(void *memory,
                        size_t bytes,
                        const struct dunnock_model *model,
                        const struct dunnock_lm_config *config,
                        struct dunnock_lm **lm);

/**
 * Stores the length of the longest n-grams and the number of word ids. Both are optional.
 */
int32_t dunnock_lm_info(const struct dunnock_lm *lm, uint32_t *order, uint32_t *words);

/**
 * Stores the id of a word, or `DUNNOCK_LM_UNKNOWN`.
 */
int32_t dunnock_lm_id(const struct dunnock_lm *lm, const char *word, size_t length, uint32_t *id);

/**
 * Writes the word with this id. `length` is optional.
 */
int32_t dunnock_lm_word(const struct dunnock_lm *lm,
                        uint32_t id,
                        char *buffer,
                        size_t capacity,
                        size_t *length);

/**
 * Sets `state` to the start of a sentence.
 */
int32_t dunnock_lm_begin(const struct dunnock_lm *lm, struct dunnock_lm_state *state);

/**
 * Scores one word and moves `state` past it. An id out of range counts as unknown.
 */
int32_t dunnock_lm_advance(const struct dunnock_lm *lm,
                           struct dunnock_lm_state *state,
                           uint32_t word,
                           struct dunnock_lm_word_score *score);

/**
 * Scores `count` words in turn, several times as fast as `dunnock_lm_advance` on a large model.
 * After `DUNNOCK_LM_END` a new sentence begins, so one call can take many.
 */
int32_t dunnock_lm_score_ids(const struct dunnock_lm *lm,
                             struct dunnock_lm_state *state,
                             const uint32_t *words,
                             size_t count,
                             struct dunnock_lm_word_score *scores);

/**
 * Scores the words of `text`, split at white space, and moves `state` past them. With a null `state`
 * the text is a whole sentence, and its end is scored too.
 */
int32_t dunnock_lm_score_text(const struct dunnock_lm *lm,
                              struct dunnock_lm_state *state,
                              const char *text,
                              size_t length,
                              struct dunnock_lm_text_score *score);

/**
 * Finds the `capacity` most probable words after `state` that start with `prefix`, best first, and
 * stores how many there are. The result is exact. It is quickest on a model packed with `--predict`.
 */
int32_t dunnock_lm_predict(const struct dunnock_lm *lm,
                           const struct dunnock_lm_state *state,
                           const char *prefix,
                           size_t prefix_length,
                           struct dunnock_lm_prediction *predictions,
                           size_t capacity,
                           size_t *count);

/**
 * Fills `config`, of `size` bytes, with the defaults.
 */
int32_t dunnock_parser_config_default(struct dunnock_parser_config *config, size_t size);

/**
 * Stores the bytes that a parser needs.
 */
int32_t dunnock_parser_size(const struct dunnock_model *model,
                            const struct dunnock_parser_config *config,
                            size_t *bytes);

/**
 * Builds a parser in `memory`.
 */
int32_t dunnock_parser_init(void *memory,
                            size_t bytes,
                            const struct dunnock_model *model,
                            const struct dunnock_parser_config *config,
                            struct dunnock_parser **parser);

/**
 * Takes a sentence and finds its best tree. One with too many words or bytes gives `PAST_LIMIT`.
 */
int32_t dunnock_parser_parse(struct dunnock_parser *parser,
                             const char *text,
                             size_t length,
                             struct dunnock_parse_result *result);

/**
 * Moves to the next best tree, up to the config's `trees`. After `dunnock_parser_probability`, `_count` or
 * `_pieces`, which reuse the chart, it starts again from the best.
 */
int32_t dunnock_parser_next(struct dunnock_parser *parser, struct dunnock_parse_result *result);

/**
 * Writes the nodes of the present tree, and stores their number.
 */
int32_t dunnock_parser_nodes(const struct dunnock_parser *parser,
                             struct dunnock_node *nodes,
                             size_t capacity,
                             size_t *count);

/**
 * Writes the present tree in brackets; the text is empty if there is none. `length` is optional.
 */
int32_t dunnock_parser_tree(const struct dunnock_parser *parser,
                            char *buffer,
                            size_t capacity,
                            size_t *length);

/**
 * Writes the meaning of the present tree in NLTK's notation; the text is empty if it has none. With no tree
 * it gives `WRONG_ORDER`, and for a term that outgrows its room or never stops reducing `PAST_LIMIT`.
 */
int32_t dunnock_parser_meaning(struct dunnock_parser *parser, char *buffer, size_t capacity, size_t *length);

/**
 * Explains a failure to parse: the nodes and the text become the fewest constituents that cover the sentence,
 * each a root with its words under it. A word in no constituent is a root too.
 */
int32_t dunnock_parser_pieces(struct dunnock_parser *parser);

/**
 * Stores the log probability of the sentence over all its trees, or minus infinity. A grammar whose cycles
 * have weights that sum to infinity gives `NOT_FINITE`.
 */
int32_t dunnock_parser_probability(struct dunnock_parser *parser, float *score);

/**
 * Stores the number of the sentence's trees. `UINT64_MAX` means that many or more, or infinitely many.
 */
int32_t dunnock_parser_count(struct dunnock_parser *parser, uint64_t *count);

/**
 * The bytes that `dunnock_asr_init` needs.
 *
 * Fails with `WRONG_KIND` if the model is not for dictation, or `BAD_ARGUMENT` for a setting out of range.
 */
int32_t dunnock_asr_size(const struct dunnock_model *model,
                         const struct dunnock_asr_config *config,
                         size_t *bytes);

/**
 * Builds a recogniser in `memory`, ready for audio.
 */
int32_t dunnock_asr_init(void *memory,
                         size_t bytes,
                         const struct dunnock_model *model,
                         const struct dunnock_asr_config *config,
                         struct dunnock_asr **asr);

/**
 * Takes samples until an utterance ends or there are no more, and stores how many it took.
 *
 * If one ended, `*ended` is 1. Read its result, which the next feed or finish discards, and call again
 * with the remaining samples, even if there are none. Otherwise all were taken.
 *
 * Fails with `WRONG_ORDER` after `dunnock_asr_finish`, until a reset.
 */
int32_t dunnock_asr_feed(struct dunnock_asr *asr,
                         const int16_t *samples,
                         size_t count,
                         size_t *taken,
                         uint32_t *ended);

/**
 * The same for samples whose full scale is 1. Fails with `NOT_FINITE`, or `BAD_ARGUMENT` past 16, having
 * stopped short of the bad sample; the recogniser can go on.
 */
int32_t dunnock_asr_feed_f32(struct dunnock_asr *asr,
                             const float *samples,
                             size_t count,
                             size_t *taken,
                             uint32_t *ended);

/**
 * Ends the audio. The result is then the last utterance, which may have no words.
 *
 * Fails with `WRONG_ORDER` if the audio has ended already.
 */
int32_t dunnock_asr_finish(struct dunnock_asr *asr);

/**
 * Forgets all audio and any transcript. Results are then those of a new recogniser.
 */
int32_t dunnock_asr_reset(struct dunnock_asr *asr);

/**
 * Resets, and then takes all the audio up to `dunnock_asr_finish` as one utterance with these words.
 * Check the result's `complete` before trusting its times.
 *
 * Fails with `UNKNOWN_WORD`, or `PAST_LIMIT` beyond the config's `transcript_words`.
 */
int32_t dunnock_asr_align(struct dunnock_asr *asr, const char *transcript, size_t length);

/**
 * Fills a config with the defaults. Pass `sizeof *config`.
 */
int32_t dunnock_asr_config_default(struct dunnock_asr_config *config, size_t size);

/**
 * Fills a config with the defaults. Pass `sizeof *config`.
 */
int32_t dunnock_ctc_config_default(struct dunnock_ctc_config *config, size_t size);

/**
 * Stores the number of tokens, which is the number of scores in a frame.
 */
int32_t dunnock_ctc_tokens(const struct dunnock_model *model, size_t *count);

/**
 * The bytes that `dunnock_ctc_init` needs.
 *
 * Fails with `WRONG_KIND` if the model has no tokens, or `BAD_ARGUMENT` for a setting out of range.
 */
int32_t dunnock_ctc_size(const struct dunnock_model *model,
                         const struct dunnock_ctc_config *config,
                         size_t *bytes);

/**
 * Builds a decoder in `memory`, ready for scores.
 */
int32_t dunnock_ctc_init(void *memory,
                         size_t bytes,
                         const struct dunnock_model *model,
                         const struct dunnock_ctc_config *config,
                         struct dunnock_ctc **ctc);

/**
 * Favours the phrase on each line, in place of any earlier ones, from the next word on. The text is copied.
 *
 * Fails with `UNKNOWN_WORD` for a letter that no token has, or `PAST_LIMIT` beyond the config's `hot_word_bytes`.
 * There are then no hot words.
 */
int32_t dunnock_ctc_set_hot_words(struct dunnock_ctc *ctc,
                                  const char *lines,
                                  size_t length);

/**
 * Takes `frames` rows of `width` log-probabilities or logits until an utterance ends or there are no more, and
 * stores how many rows it took.
 *
 * If one ended, `*ended` is 1. Read its result, which the next feed or finish discards, and call again with the
 * remaining rows, even if there are none. Speech that a grammar rejects ends with no words and is not `complete`.
 *
 * Fails with `BAD_ARGUMENT` if `width` is not the number of tokens, with `WRONG_ORDER` after `dunnock_ctc_finish`,
 * or with `NOT_FINITE`, having stopped at the bad row; the decoder can go on. Minus infinity only rules a token out.
 */
int32_t dunnock_ctc_feed(struct dunnock_ctc *ctc,
                         const float *scores,
                         size_t frames,
                         size_t width,
                         size_t *taken,
                         uint32_t *ended);

/**
 * Ends the scores. The result is then the last utterance, which may have no words.
 *
 * Fails with `WRONG_ORDER` if they have ended already.
 */
int32_t dunnock_ctc_finish(struct dunnock_ctc *ctc);

/**
 * Forgets all scores and any transcript. Results are then those of a new decoder with the same hot words.
 */
int32_t dunnock_ctc_reset(struct dunnock_ctc *ctc);

/**
 * Resets, and then takes all the scores up to `dunnock_ctc_finish` as one utterance with these words.
 * Check the result's `complete` before trusting its times.
 *
 * Fails with `UNKNOWN_WORD` for a letter that no token has, or `PAST_LIMIT` beyond the config's `transcript_bytes`.
 */
int32_t dunnock_ctc_align(struct dunnock_ctc *ctc,
                          const char *transcript,
                          size_t length);

/**
 * As `dunnock_asr_partial`.
 */
int32_t dunnock_ctc_partial(struct dunnock_ctc *ctc, char *text, size_t capacity, size_t *length);

/**
 * As `dunnock_asr_text`.
 */
int32_t dunnock_ctc_text(const struct dunnock_ctc *ctc,
                         uint32_t rank,
                         char *text,
                         size_t capacity,
                         size_t *length);

/**
 * As `dunnock_asr_words`. A spelling may lie in the workspace, where it lasts as long as the result.
 */
int32_t dunnock_ctc_words(const struct dunnock_ctc *ctc,
                          uint32_t rank,
                          struct dunnock_asr_word *words,
                          size_t capacity,
                          size_t *count);

/**
 * As `dunnock_asr_describe`. Acoustic scores count from the best token of each frame.
 */
int32_t dunnock_ctc_describe(const struct dunnock_ctc *ctc, uint32_t rank, struct dunnock_asr_result *result);

/**
 * Stores the intent of the result and the number of its slots. There is none without a grammar, or after a rejection.
 */
int32_t dunnock_ctc_command(const struct dunnock_ctc *ctc,
                            struct dunnock_listener_result *result);

/**
 * As `dunnock_listener_slot`.
 */
int32_t dunnock_ctc_slot(const struct dunnock_ctc *ctc,
                         uint32_t index,
                         struct dunnock_slot *slot,
                         char *value,
                         size_t capacity,
                         size_t *length);

/**
 * Stores the facts about the last event.
 */
int32_t dunnock_listener_describe(const struct dunnock_listener *listener,
                                  struct dunnock_listener_result *result);

/**
 * Writes the command or keyword. It is empty after any other event.
 */
int32_t dunnock_listener_text(const struct dunnock_listener *listener,
                              char *text,
                              size_t capacity,
                              size_t *length);

/**
 * Writes the words of the command, or the keyword as one word, and stores how many there are, even if they do
 * not fit. The spelling of a list's entry lies in the workspace.
 */
int32_t dunnock_listener_words(const struct dunnock_listener *listener,
                               struct dunnock_asr_word *words,
                               size_t capacity,
                               size_t *count);

/**
 * Stores a slot of the command, and writes its value: the one in its tag, or else its words. Slots are in the
 * order in which they start; one past the last is a `BAD_ARGUMENT`.
 */
int32_t dunnock_listener_slot(const struct dunnock_listener *listener,
                              uint32_t index,
                              struct dunnock_slot *slot,
                              char *value,
                              size_t capacity,
                              size_t *length);

/**
 * Fills a config with the defaults. Pass `sizeof *config`.
 */
int32_t dunnock_listener_config_default(struct dunnock_listener_config *config, size_t size);

/**
 * Checks one entry of a list.
 *
 * Fails with `UNKNOWN_WORD` if it needs phones, `BAD_ARGUMENT` for an unknown list or phone or an empty text,
 * or `PAST_LIMIT` beyond 255 bytes or 250 phones.
 */
int32_t dunnock_listener_check_entry(const struct dunnock_model *model,
                                     const struct dunnock_list_entry *entry);

/**
 * The bytes that `dunnock_listener_init` needs, with these `entries` in the grammar's lists. There may be none.
 *
 * Fails with `WRONG_KIND` if the model has no grammar and no keywords, with `BAD_ARGUMENT` for a setting out of
 * range, or as `dunnock_listener_check_entry` does.
 */
int32_t dunnock_listener_size(const struct dunnock_model *model,
                              const struct dunnock_listener_config *config,
                              const struct dunnock_list_entry *entries,
                              size_t count,
                              size_t *bytes);

/**
 * Builds a listener in `memory`, ready for audio. It copies the entries; to change them, call it again.
 *
 * If it fails with `SHORT_WORKSPACE`, `dunnock_listener_size` says how much is needed.
 */
int32_t dunnock_listener_init(void *memory,
                              size_t bytes,
                              const struct dunnock_model *model,
                              const struct dunnock_listener_config *config,
                              const struct dunnock_list_entry *entries,
                              size_t count,
                              struct dunnock_listener **listener);

/**
 * Takes samples until there is an event or there are no more, and stores how many it took.
 *
 * After an event, read its result, which the next feed or finish discards, and call again with the remaining
 * samples, even if there are none. With `DUNNOCK_EVENT_NONE`, all were taken.
 *
 * Fails with `WRONG_ORDER` after `dunnock_listener_finish`, until a reset.
 */
int32_t dunnock_listener_feed(struct dunnock_listener *listener,
                              const int16_t *samples,
                              size_t count,
                              size_t *taken,
                              uint32_t *event);

/**
 * The same for samples whose full scale is 1. Fails with `NOT_FINITE`, or `BAD_ARGUMENT` past 16, having
 * stopped short of the bad sample; the listener can go on.
 */
int32_t dunnock_listener_feed_f32(struct dunnock_listener *listener,
                                  const float *samples,
                                  size_t count,
                                  size_t *taken,
                                  uint32_t *event);

/**
 * Ends the audio. Call it until the event is `DUNNOCK_EVENT_NONE`.
 */
int32_t dunnock_listener_finish(struct dunnock_listener *listener, uint32_t *event);

/**
 * Forgets all audio. Results are then those of a new listener with the same lists.
 */
int32_t dunnock_listener_reset(struct dunnock_listener *listener);

/**
 * Writes the best guess at the utterance so far, and makes it the result. Its words may yet change.
 */
int32_t dunnock_asr_partial(struct dunnock_asr *asr, char *text, size_t capacity, size_t *length);

/**
 * Writes a sentence of the result. Rank 0 is the best; one past the last is a `BAD_ARGUMENT`.
 */
int32_t dunnock_asr_text(const struct dunnock_asr *asr,
                         uint32_t rank,
                         char *text,
                         size_t capacity,
                         size_t *length);

/**
 * Writes the words of a sentence, and stores how many there are, even if they do not fit.
 */
int32_t dunnock_asr_words(const struct dunnock_asr *asr,
                          uint32_t rank,
                          struct dunnock_asr_word *words,
                          size_t capacity,
                          size_t *count);

/**
 * Stores the facts about a sentence.
 */
int32_t dunnock_asr_describe(const struct dunnock_asr *asr, uint32_t rank, struct dunnock_asr_result *result);

/**
 * Fills `config` with the defaults. Pass `sizeof *config` as `size`.
 */
int32_t dunnock_translator_config_default(struct dunnock_translator_config *config, size_t size);

/**
 * Stores the bytes that `dunnock_translator_init` needs. They do not depend on the input.
 */
int32_t dunnock_translator_size(const struct dunnock_model *model,
                                const struct dunnock_translator_config *config,
                                size_t *bytes);

/**
 * Builds a translator in `memory`.
 */
int32_t dunnock_translator_init(void *memory,
                                size_t bytes,
                                const struct dunnock_model *model,
                                const struct dunnock_translator_config *config,
                                struct dunnock_translator **translator);

/**
 * Sets the phrases that must be translated in a given way, as lines of source, tab, target. The text is
 * borrowed until the next such call. A line without both parts gives `BAD_ARGUMENT`, and more lines than
 * the config allows give `PAST_LIMIT`; the glossary is then empty.
 */
int32_t dunnock_translator_set_glossary(struct dunnock_translator *translator,
                                        const char *entries,
                                        size_t length);

/**
 * Writes the best translation of `text`, which may have any length. `length` is optional.
 */
int32_t dunnock_translate(struct dunnock_translator *translator,
                          const char *text,
                          size_t text_length,
                          char *buffer,
                          size_t capacity,
                          size_t *length);

/**
 * Fills up to `capacity` of `translations` with distinct translations, best first, each with its phrases,
 * score and features, and stores how many there are. `capacity` is from 1 to the config's `nbest`. If
 * `text` has several sentences or pieces, only the last one varies.
 */
int32_t dunnock_translate_nbest(struct dunnock_translator *translator,
                                const char *text,
                                size_t text_length,
                                struct dunnock_translation *translations,
                                size_t capacity,
                                size_t *count);

/**
 * Stores the name of a feature, which has no NUL and lives as long as the model, and its weight. Features
 * that belong together share a name. An `index` past the last gives `BAD_ARGUMENT`.
 */
int32_t dunnock_translator_feature(const struct dunnock_translator *translator,
                                   size_t index,
                                   const char **name,
                                   size_t *name_length,
                                   float *weight);

/**
 * Fills `config` with the defaults. Pass `sizeof *config` as `size`.
 */
int32_t dunnock_rescorer_config_default(struct dunnock_rescorer_config *config, size_t size);

/**
 * Stores the bytes that `dunnock_rescorer_init` needs. A model with no rescorer gives `WRONG_KIND`.
 */
int32_t dunnock_rescorer_size(const struct dunnock_model *model,
                              const struct dunnock_rescorer_config *config,
                              size_t *bytes);

/**
 * Builds a rescorer in `memory`.
 */
int32_t dunnock_rescorer_init(void *memory,
                              size_t bytes,
                              const struct dunnock_model *model,
                              const struct dunnock_rescorer_config *config,
                              struct dunnock_rescorer **rescorer);

/**
 * As `dunnock_translate`, but for each sentence the rescorer chooses among as many translations as the
 * translator's `nbest`, for which 100 is right. The source of `dunnock_rescorer_set_source` is lost.
 */
int32_t dunnock_rescorer_translate(struct dunnock_rescorer *rescorer,
                                   struct dunnock_translator *translator,
                                   const char *text,
                                   size_t text_length,
                                   char *buffer,
                                   size_t capacity,
                                   size_t *length);

/**
 * Sets the text whose translations `dunnock_rescorer_score` is to score. It is not borrowed.
 */
int32_t dunnock_rescorer_set_source(struct dunnock_rescorer *rescorer, const char *text, size_t length);

/**
 * Stores the new score of a translation, to which `dunnock_translate_nbest` gave `decoder_score`. The
 * highest is the best. `scores` are the caller's own, such as a neural model's: none, or as many as
 * `dunnock_rescorer_score_count` says. Any other number gives `BAD_ARGUMENT`.
 */
int32_t dunnock_rescorer_score(struct dunnock_rescorer *rescorer,
                               const char *text,
                               size_t length,
                               float decoder_score,
                               const float *scores,
                               size_t score_count,
                               float *score);

/**
 * Stores how many scores of the caller's the model was tuned with.
 */
int32_t dunnock_rescorer_score_count(const struct dunnock_rescorer *rescorer, size_t *count);

/**
 * Fills `config` with the defaults. Pass `sizeof *config` as `size`.
 */
int32_t dunnock_transliterator_config_default(struct dunnock_transliterator_config *config, size_t size);

/**
 * Stores the bytes that `dunnock_transliterator_init` needs.
 */
int32_t dunnock_transliterator_size(const struct dunnock_model *model,
                                    const struct dunnock_transliterator_config *config,
                                    size_t *bytes);

/**
 * Builds a transliterator in `memory`.
 */
int32_t dunnock_transliterator_init(void *memory,
                                    size_t bytes,
                                    const struct dunnock_model *model,
                                    const struct dunnock_transliterator_config *config,
                                    struct dunnock_transliterator **transliterator);

/**
 * Writes one word in the other script, or as phones between spaces. `length` is optional. A letter that
 * the model lacks gives `UNKNOWN_WORD`, and more than 64 letters give `PAST_LIMIT`.
 */
int32_t dunnock_transliterate(struct dunnock_transliterator *transliterator,
                              const char *word,
                              size_t word_length,
                              char *buffer,
                              size_t capacity,
                              size_t *length);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* DUNNOCK_H */
