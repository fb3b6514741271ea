/* maskwright as a sampler of llama.cpp, for C99 and C++. MIT OR Apache-2.0.
 *
 * Put it first in the chain, so that the other samplers see only tokens that the grammar allows. Give the chain only
 * the tokens of the output, never those of the prompt.
 */

#ifndef MASKWRIGHT_LLAMA_H
#define MASKWRIGHT_LLAMA_H

#include <llama.h>
#include <math.h>
#include <stdlib.h>

#include "maskwright.h"

typedef struct mw_llama_state {
  mw_matcher *matcher;
  mw_status status;
  size_t words;
  uint32_t *bitmask;
} mw_llama_state;

/* The sampler's matcher, for mw_matcher_is_complete, mw_matcher_was_steered or mw_matcher_forced_tokens. */
static inline mw_matcher *mw_llama_sampler_matcher(const struct llama_sampler *sampler) {
  return ((mw_llama_state *)sampler->ctx)->matcher;
}

/* The first failure since the last reset, which llama.cpp's interface cannot return. MW_STATUS_REJECTED means that the
 * sampler was told of a token that it had ruled out, so the output is not valid. */
static inline mw_status mw_llama_sampler_status(const struct llama_sampler *sampler) {
  return ((mw_llama_state *)sampler->ctx)->status;
}

static inline void mw_llama_note(mw_llama_state *state, mw_status status) {
  if (state->status == MW_STATUS_OK) state->status = status;
}

static inline const char *mw_llama_name(const struct llama_sampler *sampler) {
  (void)sampler;
  return "maskwright";
}

static inline void mw_llama_accept(struct llama_sampler *sampler, llama_token token) {
  mw_llama_state *state = (mw_llama_state *)sampler->ctx;
  mw_llama_note(state, mw_matcher_accept_token(state->matcher, (uint32_t)token));
}

static inline void mw_llama_apply(struct llama_sampler *sampler, llama_token_data_array *candidates) {
  mw_llama_state *state = (mw_llama_state *)sampler->ctx;
  mw_status filled = mw_matcher_fill_bitmask(state->matcher, state->bitmask, state->words);
  const size_t words = filled == MW_STATUS_OK ? state->words : 0;
  const uint32_t *bitmask = state->bitmask;
  llama_token_data *candidate = candidates->data, *end = candidate + candidates->size;
  for (; candidate < end; candidate++) {
    uint32_t token = (uint32_t)candidate->id;
    if (token / 32 >= words || !(bitmask[token / 32] >> token % 32 & 1)) candidate->logit = -INFINITY;
  }
  candidates->sorted = false;
  mw_llama_note(state, filled);
}

static inline void mw_llama_reset(struct llama_sampler *sampler) {
  mw_llama_state *state = (mw_llama_state *)sampler->ctx;
  state->status = mw_matcher_reset(state->matcher);
}

static inline void mw_llama_free(struct llama_sampler *sampler) {
  mw_matcher_free(mw_llama_sampler_matcher(sampler));
  free(sampler->ctx);
}

/* A sampler that owns `matcher`, or null for want of memory. */
static inline struct llama_sampler *mw_llama_wrap(struct llama_sampler_i *interface_, mw_matcher *matcher, size_t words,
                                                  mw_status status) {
  mw_llama_state *state = (mw_llama_state *)malloc(sizeof *state + words * sizeof(uint32_t));
  if (!state) {
    mw_matcher_free(matcher);
    return NULL;
  }
  state->matcher = matcher;
  state->status = status;
  state->words = words;
  state->bitmask = (uint32_t *)(state + 1);
  return llama_sampler_init(interface_, state);
}

static inline struct llama_sampler *mw_llama_clone(const struct llama_sampler *sampler) {
  const mw_llama_state *state = (const mw_llama_state *)sampler->ctx;
  mw_matcher *fork;
  if (mw_matcher_fork(state->matcher, &fork) != MW_STATUS_OK) return NULL;
  return mw_llama_wrap((struct llama_sampler_i *)sampler->iface, fork, state->words, state->status);
}

/* Makes a sampler that keeps the output within `grammar`. Unless `max_tokens` is 0, the output is complete within that
 * many tokens. `vocabulary` comes from mw_vocabulary_from_gguf_file; keep one for each model.
 *
 * The output is the pieces of llama_token_to_piece, joined, as it is for llama.cpp's own grammars. Free the sampler
 * with llama_sampler_free, or add it to a chain. */
static inline mw_status mw_llama_sampler_new(const mw_grammar *grammar, const mw_vocabulary *vocabulary,
                                             size_t max_tokens, struct llama_sampler **out) {
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers" /* The later ones, for sampling on a device, stay null. */
  static struct llama_sampler_i interface_ = {mw_llama_name,  mw_llama_accept, mw_llama_apply,
                                              mw_llama_reset, mw_llama_clone,  mw_llama_free};
#pragma GCC diagnostic pop
  mw_vocabulary *pieces;
  mw_matcher *matcher = NULL;
  mw_status status = mw_vocabulary_continuing(vocabulary, &pieces);
  if (status == MW_STATUS_OK) status = mw_matcher_new(grammar, pieces, max_tokens, &matcher);
  mw_vocabulary_free(pieces);
  *out = matcher ? mw_llama_wrap(&interface_, matcher, mw_vocabulary_bitmask_words(vocabulary), MW_STATUS_OK) : NULL;
  return matcher && !*out ? MW_STATUS_INTERNAL : status;
}

#endif /* MASKWRIGHT_LLAMA_H */
