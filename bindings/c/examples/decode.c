// Greedy decoding under a JSON Schema, with a toy model that would rather talk than answer.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "maskwright.h"

static const char *const TOKENS[] = {"Sure!", "<end>", "}", "{", "\"", "level", ":", "7", "0", "l", "e", "v"};
enum { SIZE = sizeof TOKENS / sizeof *TOKENS, END = 1, WORDS = (SIZE + 31) / 32 };

static void require(mw_status status) {
    if (status != MW_STATUS_OK) {
        fprintf(stderr, "error: %s\n", mw_last_error());
        exit(EXIT_FAILURE);
    }
}

static void run_model(float logits[SIZE]) {
    for (int token = 0; token < SIZE; token++) logits[token] = (float)-token;
}

int main(void) {
    size_t lengths[SIZE];
    for (int token = 0; token < SIZE; token++) lengths[token] = strlen(TOKENS[token]);
    const uint32_t end = END;
    mw_vocabulary *vocabulary;
    require(mw_vocabulary_new(TOKENS, lengths, SIZE, &end, 1, NULL, 0, 0, NULL, &vocabulary));

    const char *schema = "{\"type\": \"object\", \"properties\": {\"level\": {\"enum\": [7, 70]}},"
                         " \"required\": [\"level\"], \"additionalProperties\": false}";
    mw_options *options;
    mw_grammar *grammar;
    require(mw_options_new(&options));
    require(mw_options_set(options, "whitespace", "compact"));
    require(mw_grammar_json_schema(schema, strlen(schema), options, &grammar));

    mw_matcher *matcher;
    require(mw_matcher_new(grammar, vocabulary, 0, &matcher));
    while (!mw_matcher_is_finished(matcher)) {
        float logits[SIZE];
        uint32_t bitmask[WORDS], best = 0;
        run_model(logits);
        require(mw_matcher_fill_bitmask(matcher, bitmask, WORDS));
        require(mw_apply_bitmask(logits, SIZE, bitmask, WORDS));
        for (uint32_t token = 0; token < SIZE; token++) best = logits[token] > logits[best] ? token : best;
        require(mw_matcher_accept_token(matcher, best));
        fputs(best == END ? "\n" : TOKENS[best], stdout);
    }

    mw_matcher_free(matcher);
    mw_grammar_free(grammar);
    mw_options_free(options);
    mw_vocabulary_free(vocabulary);
    return EXIT_SUCCESS;
}
