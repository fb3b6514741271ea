/* Generates JSON with a GGUF model through llama.cpp:
 *
 *   llama MODEL.gguf '{"type": "array", "items": {"type": "integer"}}' "Roll three dice."
 */

#include <maskwright_llama.h>
#include <stdio.h>
#include <string.h>

enum { MAX_TOKENS = 100, CONTEXT = 1024 };

static void require(bool holds, const char *problem) {
  if (holds) return;
  fprintf(stderr, "%s\n", problem);
  exit(1);
}

static void check(mw_status status) {
  if (status != MW_STATUS_OK) require(false, mw_last_error());
}

static int32_t tokenize_chat(const struct llama_model *model, const char *question, llama_token *tokens, int32_t room) {
  static char chat[8 * CONTEXT];
  llama_chat_message message = {"user", question};
  int32_t length = llama_chat_apply_template(llama_model_chat_template(model, NULL), &message, 1, true, chat, sizeof chat);
  require(length >= 0 && (size_t)length <= sizeof chat, "the chat template is unknown, or the prompt too long");
  int32_t count = llama_tokenize(llama_model_get_vocab(model), chat, length, tokens, room, true, true);
  require(count > 0, "the prompt is too long");
  return count;
}

int main(int count, char **arguments) {
  require(count == 4, "usage: llama MODEL.gguf SCHEMA PROMPT");
  const char *path = arguments[1], *schema = arguments[2];

  mw_vocabulary *vocabulary;
  mw_options *options;
  mw_grammar *grammar;
  struct llama_sampler *mask;
  check(mw_vocabulary_from_gguf_file(path, NULL, 0, NULL, &vocabulary));
  check(mw_options_new(&options));
  check(mw_options_set(options, "whitespace", "spaced"));
  check(mw_grammar_json_schema(schema, strlen(schema), options, &grammar));
  mw_options_free(options);
  require(!mw_grammar_is_unsatisfiable(grammar), "no value satisfies the schema");
  check(mw_llama_sampler_new(grammar, vocabulary, MAX_TOKENS, &mask));

  struct llama_sampler *chain = llama_sampler_chain_init(llama_sampler_chain_default_params());
  llama_sampler_chain_add(chain, mask);
  llama_sampler_chain_add(chain, llama_sampler_init_greedy());

  ggml_backend_load_all();
  struct llama_model *model = llama_model_load_from_file(path, llama_model_default_params());
  require(model, "llama.cpp cannot load the model");
  const struct llama_vocab *pieces = llama_model_get_vocab(model);
  struct llama_context_params settings = llama_context_default_params();
  settings.n_ctx = CONTEXT;
  settings.n_threads = settings.n_threads_batch = 1;
  struct llama_context *context = llama_init_from_model(model, settings);
  require(context, "llama.cpp cannot make a context");

  llama_token tokens[CONTEXT];
  int32_t unread = tokenize_chat(model, arguments[3], tokens, CONTEXT - MAX_TOKENS);
  for (;; unread = 1) {
    require(llama_decode(context, llama_batch_get_one(tokens, unread)) == 0, "the forward pass failed");
    tokens[0] = llama_sampler_sample(chain, context, -1);
    check(mw_llama_sampler_status(mask));
    if (llama_vocab_is_eog(pieces, tokens[0])) break;
    char piece[1024];
    int32_t length = llama_token_to_piece(pieces, tokens[0], piece, sizeof piece, 0, true);
    require(length >= 0, "a token is too long");
    fwrite(piece, 1, (size_t)length, stdout);
  }
  putchar('\n');

  llama_sampler_free(chain);
  llama_free(context);
  llama_model_free(model);
  mw_grammar_free(grammar);
  mw_vocabulary_free(vocabulary);
  return 0;
}
