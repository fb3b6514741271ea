/* Compares with llama.cpp, on each GGUF file named: every token's bytes, the end tokens, the detokenizer, and the masks
 * of its grammar sampler along one text. Prints the CPU time of a step of each sampler. */

#include <maskwright_llama.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#define CHECK(condition)                                                     \
  do {                                                                       \
    if (!(condition)) {                                                      \
      fprintf(stderr, "line %d: %s fails; %s\n", __LINE__, #condition, mw_last_error()); \
      exit(1);                                                               \
    }                                                                        \
  } while (0)

static const char GRAMMAR[] =
    "root   ::= \"{\" ws (pair (\",\" ws pair)*)? \"}\"\n"
    "pair   ::= string \":\" ws value\n"
    "value  ::= root | list | string | number | \"true\" | \"false\" | \"null\"\n"
    "list   ::= \"[\" ws (value (\",\" ws value)*)? \"]\"\n"
    "string ::= \"\\\"\" ([^\"\\\\\\x00-\\x1F] | \"\\\\\" [\"\\\\/bfnrt])* \"\\\"\"\n"
    "number ::= \"-\"? [0-9]+ (\".\" [0-9]+)?\n"
    "ws     ::= \" \"?\n";
static const char TEXT[] =
    "{\"name\": \"Sword of the morning\", \"level\": 20, \"weight\": 3.5, \"tags\": [\"fire\", \"rare\"], \"cursed\": false}";

static void quiet(enum ggml_log_level level, const char *text, void *data) {
  (void)data;
  if (level == GGML_LOG_LEVEL_ERROR) fputs(text, stderr);
}

static bool decodes_to(const mw_vocabulary *ours, const llama_token *tokens, int32_t count, const char *text, int32_t size) {
  uint8_t decoded[4096];
  size_t length;
  CHECK(mw_vocabulary_decode(ours, (const uint32_t *)tokens, (size_t)count, decoded, sizeof decoded, &length) == 0);
  return length == (size_t)size && memcmp(decoded, text, length) == 0;
}

static int compare_tokens(const mw_vocabulary *ours, const struct llama_vocab *theirs) {
  mw_vocabulary *pieces;
  mw_grammar *nothing;
  mw_matcher *ended;
  CHECK(mw_vocabulary_continuing(ours, &pieces) == 0 && mw_grammar_regex("", 0, NULL, &nothing) == 0);
  CHECK(mw_matcher_new(nothing, pieces, 0, &ended) == 0);
  int differences = 0;
  char text[4096];
  for (llama_token token = 0; token < llama_vocab_n_tokens(theirs); token++) {
    int32_t size = llama_token_to_piece(theirs, token, text, sizeof text - 1, 0, true);
    CHECK(size >= 0);
    text[size] = 0;
    bool ends = llama_vocab_is_eog(theirs, token);
    /* llama.cpp has no bytes for such a token either, and writes a complaint. */
    if (ends || strstr(text, "[UNK_BYTE_")) size = 0;
    if (ends != mw_matcher_allows_token(ended, (uint32_t)token) || !decodes_to(pieces, &token, 1, text, size)) {
      if (differences++ < 5) printf("  token %d differs: llama.cpp has \"%s\", end %d\n", token, text, ends);
    }
  }
  const char *samples[] = {"Hello world", " Hello", "  two", "caf\xC3\xA9 \xF0\x9F\xA6\x99\n\t3"};
  for (size_t sample = 0; sample < sizeof samples / sizeof *samples; sample++) {
    llama_token tokens[64];
    int32_t count = llama_tokenize(theirs, samples[sample], (int32_t)strlen(samples[sample]), tokens, 64, false, false);
    int32_t size = llama_detokenize(theirs, tokens, count, text, sizeof text, false, true);
    if (!decodes_to(ours, tokens, count, text, size)) differences += printf("  \"%s\" differs\n", samples[sample]) > 0;
  }
  mw_matcher_free(ended);
  mw_grammar_free(nothing);
  mw_vocabulary_free(pieces);
  return differences;
}

/* One mask over the whole vocabulary and one accept, in microseconds. */
static double step(struct llama_sampler *sampler, llama_token_data *data, int32_t size, llama_token token) {
  for (llama_token id = 0; id < size; id++) data[id] = (llama_token_data){id, 0, 0};
  llama_token_data_array candidates = {data, (size_t)size, -1, false};
  clock_t began = clock();
  llama_sampler_apply(sampler, &candidates);
  llama_sampler_accept(sampler, token);
  return (double)(clock() - began) * 1e6 / CLOCKS_PER_SEC;
}

static int compare_samplers(const mw_vocabulary *ours, const struct llama_vocab *theirs) {
  llama_token tokens[sizeof TEXT];
  /* A line break goes first, to take the space that some tokenizers put before a text. */
  char line[sizeof TEXT + 1];
  int32_t count = llama_tokenize(theirs, line, snprintf(line, sizeof line, "\n%s", TEXT), tokens, sizeof TEXT, false, false);
  int32_t first = 0, size = llama_vocab_n_tokens(theirs);
  while (llama_token_to_piece(theirs, tokens[first], line, sizeof line, 0, true) < 1 || line[0] != '{') CHECK(++first < count);

  mw_grammar *grammar;
  struct llama_sampler *mask, *own = llama_sampler_init_grammar(theirs, GRAMMAR, "root");
  CHECK(own && mw_grammar_gbnf(GRAMMAR, strlen(GRAMMAR), NULL, &grammar) == 0);
  CHECK(mw_llama_sampler_new(grammar, ours, 0, &mask) == 0);
  llama_token_data *our_data = calloc(2 * (size_t)size, sizeof *our_data), *their_data = our_data + size;
  CHECK(our_data);

  int differences = 0;
  double cold = 0, warm = 0, their_time = 0;
  for (int32_t at = first; at < count; at++) {
    cold += step(mask, our_data, size, tokens[at]);
    their_time += step(own, their_data, size, tokens[at]);
    CHECK(our_data[tokens[at]].logit == 0);
    /* llama.cpp allows more: control tokens as text, and bytes that can end no character. */
    for (llama_token id = 0; id < size; id++) differences += our_data[id].logit > their_data[id].logit;

    struct llama_sampler *clone = llama_sampler_clone(mask);
    llama_sampler_free(mask);
    mask = clone;
  }
  CHECK(mw_matcher_is_complete(mw_llama_sampler_matcher(mask)) && mw_llama_sampler_status(mask) == MW_STATUS_OK);
  llama_sampler_accept(mask, tokens[first]);
  CHECK(mw_llama_sampler_status(mask) == MW_STATUS_REJECTED);
  llama_sampler_reset(mask);
  for (int32_t at = first; at < count; at++) warm += step(mask, our_data, size, tokens[at]);
  CHECK(mw_llama_sampler_status(mask) == MW_STATUS_OK);

  double steps = count - first;
  printf("  a step: llama.cpp %.0f us; maskwright %.0f us on its first text (1/%.0f), then %.0f us (1/%.0f)\n",
         their_time / steps, cold / steps, their_time / cold, warm / steps, their_time / warm);
  free(our_data);
  llama_sampler_free(mask);
  llama_sampler_free(own);
  mw_grammar_free(grammar);
  return differences;
}

int main(int count, char **paths) {
  llama_log_set(quiet, NULL);
  ggml_backend_load_all();
  struct llama_model_params settings = llama_model_default_params();
  settings.vocab_only = true;
  int failures = 0;
  CHECK(count > 1);
  for (int index = 1; index < count; index++) {
    const char *name = strrchr(paths[index], '/');
    puts(name ? name + 1 : paths[index]);
    mw_vocabulary *ours;
    struct llama_model *model = llama_model_load_from_file(paths[index], settings);
    CHECK(model && mw_vocabulary_from_gguf_file(paths[index], NULL, 0, NULL, &ours) == 0);
    int tokens = compare_tokens(ours, llama_model_get_vocab(model));
    int masks = compare_samplers(ours, llama_model_get_vocab(model));
    if (tokens || masks) failures += printf("  %d tokens differ, and %d are allowed only here\n", tokens, masks) > 0;
    mw_vocabulary_free(ours);
    llama_model_free(model);
  }
  return failures != 0;
}
